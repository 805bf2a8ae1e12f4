"""One request: its look-up, its connection, and reading the reply."""
