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

    @classmethod
    def load_only(cls, field_name: str) -> Self:
        """One field, whatever is wrong with the others, which keep their defaults."""
        name = PREFIX + field_name.upper()
        return cls.load({name: given_variables().get(name, "")})


def given_variables() -> dict[str, str]:
    """The environment, over `.env`. Raises InputError."""
    return {**_dotenv(), **os.environ}


def declared_settings(base: type[Settings] = Settings) -> dict[str, type[Settings]]:
    """Each variable of the settings classes that have been imported, and a class that reads it."""
    found: dict[str, type[Settings]] = {}
    for kind in base.__subclasses__():
        found |= {PREFIX + x.name.upper(): kind for x in fields(kind)}  # type: ignore[arg-type]
        found |= declared_settings(kind)
    return found


def _dotenv() -> dict[str, str]:
    file = Path(".env")
    if not file.is_file():
        return {}
    from dotenv import dotenv_values

    from common.decoding import NotText, file_text

    try:
        text = file_text(file.read_bytes())
    except (OSError, NotText) as error:
        raise InputError(f"cannot read .env: {error}") from None
    _refuse_broken_lines(text)
    found = dotenv_values(stream=StringIO(text, newline=None))
    return {name: value for name, value in found.items() if value is not None}


def _refuse_broken_lines(text: str) -> None:
    """python-dotenv would skip them. The message shows no line, which may hold a secret."""
    from dotenv.parser import parse_stream

    for key, value, (written, line), error in parse_stream(StringIO(text, newline=None)):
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
