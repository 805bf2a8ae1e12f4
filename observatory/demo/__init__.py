"""The demo: its run, its practice web and its made-up data."""

from common.moved import names_of_old_module

__getattr__ = names_of_old_module(__name__)
