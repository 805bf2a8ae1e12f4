"""Making other people's text safe to store, print and log."""

import re
from typing import Final

# Control characters, lone surrogates, and the marks that reorder text on a screen.
_UNSAFE: Final = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")
_PASSWORD: Final = re.compile(r"(://[^/\s:@]*:)[^\s]*(?=@)|(password=)[^&\s]+", re.IGNORECASE)
_FORMULA_STARTS: Final = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """One line with nothing that a terminal would obey or a database would refuse."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def without_passwords(text: str) -> str:
    """Mask the password of every URL in the text."""
    return _PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", text)


def csv_cell(value: object) -> object:
    """A value that no spreadsheet takes for a formula."""
    if isinstance(value, str) and (
        value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{value}"
    return value
