"""The audit: one product judged story by story, with a trail that reproduces every number."""
