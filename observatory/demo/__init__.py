"""The demo: its run, its practice web and its made-up data."""
