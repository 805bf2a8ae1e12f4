"""When cycles run, and how large they are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final
from zoneinfo import ZoneInfo

from common.settings import Settings, path, setting, words
from prober.outcomes import UrlClass

DEFAULT_SAMPLE: Final = 6000
DEFAULT_WINDOW: Final = 12 * 3600.0
ALL: Final = 2**31 - 1

_UNITS: Final = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN: Final = re.compile(
    r"(\d+(?:\.\d+)?)\s*(d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?\s*"
)


def sample_size(text: str) -> int:
    if text.strip().lower() == "all":
        return ALL
    if not re.fullmatch(r"[0-9]{1,30}", text.strip()) or not int(text):
        raise ValueError(f"{text!r} is not a whole number of 1 or more, or `all`")
    return min(int(text), ALL)


@dataclass(frozen=True)
class SampleSizes:
    total: int | None  # shared out in proportion
    classes: Mapping[str, int]  # each takes this in place of its share


def sample_sizes(text: str) -> int | SampleSizes:
    """`6000`, `all`, or `6000,hosted_endpoint=all`."""
    sizes: dict[str, int] = {}
    names = [name.value for name in UrlClass]
    for entry in words(text) or (text,):
        name, is_named, size = (part.strip().lower() for part in entry.rpartition("="))
        if (is_named and name not in names) or (not is_named and re.fullmatch("[a-z_]{4,}", size)):
            raise ValueError(
                f"{entry!r} is not a size, or a class with a size as in hosted_endpoint=all; "
                f"the classes are {names[0]}, {names[1]} and {names[2]}"
            )
        if name in sizes:
            raise ValueError(
                f"{text!r} gives {name or 'the sample'} two sizes; write numbers without commas"
            )
        sizes[name] = sample_size(size)
    return sizes[""] if sizes.keys() == {""} else SampleSizes(sizes.pop("", None), sizes)


def duration(text: str) -> float:
    """`2h`, `1h30m`, `90s`, or a number of seconds."""
    spans = re.sub(r"^([\d.]+)$", r"\1s", text.strip().lower())
    seconds = sum(float(number) * _UNITS[unit] for number, unit in _SPAN.findall(spans))
    if _SPAN.sub("", spans) or not 0 < seconds <= 366 * _UNITS["d"]:
        raise ValueError(f"{text!r} is not a length of time such as 2h, 1h30m or 90s")
    return seconds


def _cron(text: str) -> str:
    from croniter import croniter

    if not croniter.is_valid(text, strict=True):
        raise ValueError(f"{text!r} is not a cron expression such as '0 1 * * 0'")
    return text


def _zone(text: str) -> str:
    try:
        return ZoneInfo(text).key
    except (LookupError, ValueError, OSError):
        raise ValueError(f"{text!r} is not a time zone such as UTC or Europe/Paris") from None


@dataclass(frozen=True)
class ScheduleSettings(Settings):
    schedule: str = setting("0 1 * * 0", _cron)
    timezone: str = setting("UTC", _zone)
    census: str | None = setting(None, str)
    export_dir: Path | None = setting(None, path)
    sample: int | SampleSizes | None = setting(None, sample_sizes)
    window: float | None = setting(None, duration)
