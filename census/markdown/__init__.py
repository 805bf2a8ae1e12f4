"""Reading the entries of an awesome list."""
