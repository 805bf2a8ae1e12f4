"""The settings of a running process, and the check that every setting's name is a known one."""

import sys
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from typing import Final

from common.errors import InputError
from common.settings import PREFIX, Settings, declared_settings, given_variables, setting
from common.text import printable

# Every module that declares settings. They are light, since each command imports them all.
_DECLARING: Final = (
    "census.settings",
    "prober.settings",
    "publish.settings",
    "scheduler.fleet.settings",
    "scheduler.settings",
    "scheduler.weekly.settings",
    "storage.settings",
)


@dataclass(frozen=True)
class MetricsSettings(Settings):
    metrics_host: str = setting("127.0.0.1", str)


def known_settings() -> dict[str, type[Settings]]:
    for module in _DECLARING:
        import_module(module)
    return declared_settings()


def faulty_settings() -> list[str]:
    """A sentence for each setting whose value is wrong."""
    given, faults = given_variables(), []
    for name, kind in sorted(known_settings().items()):
        try:
            kind.load({name: given.get(name, "")})
        except InputError as error:
            faults.append(str(error))
    return faults


def unknown_settings() -> list[str]:
    """A sentence for each variable that looks like a setting and is none. Raises InputError."""
    given = [name for name in given_variables() if _has_our_prefix(name)]
    known = {name.removeprefix(PREFIX) for name in known_settings()} if given else set()
    sentences = []
    for name in sorted(set(given) - {PREFIX + name for name in known}):
        (nearest,) = get_close_matches(name.upper().partition("_")[2], known, n=1, cutoff=0)
        sentences.append(
            f"{printable(name)} is not a setting, and is ignored; the nearest is {PREFIX}{nearest}"
        )
    return sentences


def warn_of_unknown_settings() -> None:
    for sentence in unknown_settings():
        print(f"warning: {sentence}", file=sys.stderr)


def _has_our_prefix(name: str) -> bool:
    """In any case, and with a slip of the finger."""
    return bool(get_close_matches(f"{name.upper().partition('_')[0]}_", [PREFIX], cutoff=0.9))
