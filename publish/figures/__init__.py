"""What is published, as plain values: the report, its estimates and its problems."""
