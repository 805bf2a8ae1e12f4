"""What a reply means."""

from common.moved import names_of_old_module

__getattr__ = names_of_old_module(__name__)
