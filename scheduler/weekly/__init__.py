"""The weekly clock: when a cycle, and the work around it, is owed."""
