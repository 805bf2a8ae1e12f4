"""What the collectors look for, and the model that labels."""

import re
from dataclasses import dataclass
from typing import Final

from common.settings import Settings, setting, words


@dataclass(frozen=True, slots=True)
class AwesomeList:
    path: str  # owner/repository/branch/file
    kind: str
    licence: str = "licence not stated"
    notice: str = ""

    @property
    def repository(self) -> str:
        return "/".join(self.path.split("/")[:2])


class Token(str):
    def __repr__(self) -> str:
        return "Token(***)"


AWESOME_LISTS: Final = (
    AwesomeList(
        "punkpeye/awesome-mcp-servers/main/README.md",
        "mcp_server",
        "MIT",
        "Copyright © 2024 Frank Fiegel",
    ),
    AwesomeList(
        "wong2/awesome-mcp-servers/main/README.md", "mcp_server", "MIT", "Copyright © 2024 wong2"
    ),
    AwesomeList(
        "VoltAgent/awesome-agent-skills/main/README.md",
        "agent_skill",
        "MIT",
        "Copyright © 2025 VoltAgent",
    ),
)


def _entries(text: str) -> tuple[str, ...]:
    if not words(text):
        raise ValueError("it names nothing")
    return tuple(dict.fromkeys(words(text)))


def _tags(text: str) -> tuple[str, ...]:
    for tag in _entries(text):
        if not re.fullmatch(r"\w[\w.:-]*", tag, re.ASCII):
            raise ValueError(f"{tag!r} is not a tag; separate several with commas")
    return _entries(text)


def _stars(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{text!r} is not a whole number")
    return int(text)


def _token(text: str) -> Token:
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("a token has no spaces and is ASCII")
    return Token(text)


def _awesome_lists(text: str) -> tuple[AwesomeList, ...]:
    entries = [entry.split(maxsplit=3) for entry in _entries(text)]
    for parts in entries:
        if len(parts) < 2 or not re.fullmatch(r"[\w.-]+(/[\w.%+-]+){3,}", parts[0]):
            raise ValueError(
                f"{' '.join(parts)!r} is not of the form "
                "'owner/repository/branch/file kind [licence [notice]]'"
            )
    return tuple(AwesomeList(*parts) for parts in entries)


@dataclass(frozen=True)
class CollectorSettings(Settings):
    space_tags: tuple[str, ...] = setting(("agent", "agents", "ai-agent", "smolagents"), _tags)
    github_topics: tuple[str, ...] = setting(("ai-agent", "ai-agents", "autonomous-agents"), _tags)
    github_min_stars: int = setting(10, _stars)
    github_token: Token | None = setting(None, _token)
    awesome_lists: tuple[AwesomeList, ...] = setting(AWESOME_LISTS, _awesome_lists)


@dataclass(frozen=True)
class LabelSettings(Settings):
    label_model: str = setting("Xenova/all-MiniLM-L6-v2", str)
