"""Settings are frozen dataclasses, filled from `OBSERVATORY_*` variables or a `.env` file."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import field, fields
from io import StringIO
from pathlib import Path
from typing import Any, Final, Self, TypeVar

from common.errors import InputError
from common.text import printable, without_passwords

PREFIX: Final = "OBSERVATORY_"
T = TypeVar("T")


def setting(default: T, parse: Callable[[str], T]) -> T:
    """Declare a field. `parse` raises ValueError, whose message the user reads."""
    return field(default_factory=lambda: default, metadata={"parse": parse})


class Settings:
    """The base of every package's settings. A field `timeout` is `OBSERVATORY_TIMEOUT`."""

    @classmethod
    def load(cls, variables: Mapping[str, str] | None = None) -> Self:
        """Read the environment, then `.env`. An empty value means the default."""
        variables = given_variables() if variables is None else variables
        values: dict[str, Any] = {}
        for declared in fields(cls):  # type: ignore[arg-type]
            name = PREFIX + declared.name.upper()
            if text := variables.get(name, "").strip():
                try:
                    values[declared.name] = declared.metadata["parse"](text)
                except ValueError as error:
                    raise InputError(printable(without_passwords(f"{name}: {error}"))) from None
        return cls(**values)


def given_variables() -> dict[str, str]:
    """The environment, over `.env`. Raises InputError."""
    return {**_dotenv(), **os.environ}


def declared_names(base: type[Settings] = Settings) -> set[str]:
    """The variables of every settings class that has been imported."""
    names: set[str] = set()
    for kind in base.__subclasses__():
        names |= {PREFIX + declared.name.upper() for declared in fields(kind)}  # type: ignore[arg-type]
        names |= declared_names(kind)
    return names


def _dotenv() -> dict[str, str]:
    file = Path(".env")
    if not file.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        text = file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read .env, which must be UTF-8 text: {error}") from None
    _refuse_broken_lines(text)
    found = dotenv_values(stream=StringIO(text))
    return {name: value for name, value in found.items() if value is not None}


def _refuse_broken_lines(text: str) -> None:
    """python-dotenv would skip them. The message shows no line, which may hold a secret."""
    from dotenv.parser import parse_stream

    for key, value, (written, line), error in parse_stream(StringIO(text)):
        if error or (key and value is None and key.upper().startswith(PREFIX)):
            line += written.removesuffix(written.lstrip()).count("\n")
            raise InputError(
                f".env, line {line}: write NAME=value, close any quotes, and start a comment with #"
            )


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < 1e9:
        raise ValueError(f"{text!r} is not a number of seconds above zero")
    return value


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def words(text: str) -> tuple[str, ...]:
    """A comma-separated list."""
    return tuple(word for part in text.split(",") if (word := part.strip()))


def path(text: str) -> Path:
    return Path(text).expanduser()
