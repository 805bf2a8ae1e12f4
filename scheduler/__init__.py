"""Sampling, the life of a cycle, its two runners and the weekly clock."""
