"""Fetching robots.txt, and the rules in it that bind us."""

from common.moved import names_of_old_module

__getattr__ = names_of_old_module(__name__)
