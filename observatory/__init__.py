"""The command line, logging and the demo: wiring only."""
