"""Fetching robots.txt, and the rules in it that bind us."""
