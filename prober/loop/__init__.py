"""The probing loop: hosts in, a result for each URL out."""
