"""One module per group of commands. Heavy imports stay inside them, so that help is quick."""
