"""Sampling, the life of a cycle, its two runners and the weekly clock."""

from common.moved import keep_old_paths

keep_old_paths()
