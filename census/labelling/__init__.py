"""Our own classification of listings by topic, made by a small local model."""
