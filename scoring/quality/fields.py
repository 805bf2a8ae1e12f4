"""Checking JSON values. A check returns the value to use, or raises ValueError to say why not."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Any, Final

Check = Callable[[Any], Any]
_DAY: Final = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


class FieldError(ValueError):
    """`field` is a path such as `ratings.count`."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field, self.problem = field, problem


def checked(
    record: object, checks: Mapping[str, Check], required: Collection[str] = ()
) -> dict[str, Any]:
    """The known fields of an object, less the null ones."""
    if not isinstance(record, dict):
        raise expected("an object", record)
    values = {}
    for name, check in checks.items():
        if (value := record.get(name)) is not None:
            try:
                values[name] = check(value)
            except FieldError as error:
                raise FieldError(f"{name}.{error.field}", error.problem) from None
            except ValueError as error:
                raise FieldError(name, str(error)) from None
    for name in required:
        if name not in values:
            raise FieldError(name, "is missing")
    return values


def expected(what: str, value: object) -> ValueError:
    if isinstance(value, dict | list):
        return ValueError(f"must be {what}, not {'a list' if type(value) is list else 'an object'}")
    shown = json.dumps(value, ensure_ascii=False)
    return ValueError(f"must be {what}, not {shown if len(shown) <= 60 else shown[:57] + '...'}")


def text(value: object) -> str:
    if type(value) is not str:
        raise expected("a string", value)
    return value


def non_empty_text(value: object) -> str:
    if type(value) is not str or not value:
        raise expected("a non-empty string", value)
    return value


def boolean(value: object) -> bool:
    if type(value) is not bool:
        raise expected("true or false", value)
    return value


def whole(least: int, most: int | None = None) -> Check:
    span = f"of {least} or more" if most is None else f"from {least} to {most}"

    def check(value: object) -> int:
        number = int(value) if type(value) is float and value.is_integer() else value
        if type(number) is not int or number < least or (most is not None and number > most):
            raise expected(f"a whole number {span}", value)
        return number

    return check


def mean_mark(value: Any) -> float:
    if type(value) not in (int, float) or not 1 <= value <= 5:
        raise expected("a number from 1 to 5", value)
    return float(value)


def day(value: object) -> date:
    # The pattern comes first, because fromisoformat also takes 20261001 and 2026-W40-4.
    if type(value) is str and _DAY.fullmatch(value):
        try:
            return date.fromisoformat(value)
        except ValueError:
            pass
    raise expected("a real date written YYYY-MM-DD", value)


def one_of(choices: tuple[str, ...]) -> Check:
    def check(value: object) -> object:
        if value not in choices:
            raise expected(f"one of {', '.join(choices)}", value)
        return value

    return check
