"""Where in a list we are, and whether what stands there is an entry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from census.markdown.inline import without_marks

_CONTENTS: Final = re.compile(r"(table of )?contents?|toc|index")
_SOMETHING_ELSE: Final = re.compile(
    r"((mcp|our|other|related|further|additional|useful|more|gold|silver|learning) )*"
    r"(sponsor(s|ed|ship)?( by)?|backers|supporters|partners|clients?|tutorials?|guides|articles"
    r"|videos|papers|blogs?|reading|resources|links|community|communities|legend|contribut\w+"
    r"|how to .*|what (is|are) .*|licen[sc]e|acknowledge?ments?|credits|thanks|authors?"
    r"|maintainers?|star history|faq|see also|references|tips( .*)?|(awesome )?lists|disclaimer)"
    r"|related( projects)?|(security |legal )?notices?|security (policy|warning)"
    r"|(\w+ )?quality (criteria|standards)|faqs"
)
# An agent framework is an agent project, but a framework for writing servers is not a server.
_TOOLING: Final = re.compile(r"((mcp|server) )*(frameworks?|sdks?|libraries)( (&|and) \w+)?")
_NEVER_THE_SUBJECT: Final = re.compile(
    r"(\w+ )?(sponsor\w*( by)?|backers|supporters|contribut\w+|licen[sc]e|acknowledge?ments?"
    r"|credits|thanks|authors?|maintainers?|star history|legend)"
)
_SKILLS_BY: Final = re.compile(r"^official|skills?[ -]by", re.IGNORECASE)
_NAMES_A_MAKER: Final = re.compile(r"\bby\b|@", re.IGNORECASE)
_LONGEST_TITLE: Final = 300
_DEEPEST: Final = 20
_OFFICIAL: Final = "official skills by"


@dataclass(frozen=True, slots=True)
class _Heading:
    level: int
    title: str
    lists_something_else: bool
    names_official_maker: bool
    depth: int  # of the <details> that it is the summary of; 0 for any other heading


class Sections:
    """With no `kind`, any section may hold entries, but for the contents, credits and the like."""

    def __init__(self, kind: str | None, titles: Iterable[str] = ()) -> None:
        tooling = [_TOOLING] * (kind != "agent_project")
        self._skipped = [
            _CONTENTS,
            *([_SOMETHING_ELSE, *tooling] if kind else [_NEVER_THE_SUBJECT]),
        ]
        self._anchors = set(map(_letters, titles))
        self._path: list[_Heading] = []
        self._depth = 0
        self._official_anchors: set[str] = set()
        self._unplaced_makers: set[tuple[str, ...]] = set()

    def enter(self, level: int, title: str, *, is_summary: bool = False) -> None:
        """A summary heads all of its <details>, whatever the level of the headings within."""
        title = without_marks(title[:_LONGEST_TITLE])
        depth = self._depth if is_summary else 0
        # Lists often go from their contents straight to deeper headings, which are not part of it.
        outer = [
            h
            for h in self._path[-_DEEPEST:]
            if (h.depth != depth if h.depth else h.level < level) and not _is(_CONTENTS, h.title)
        ]
        skipped = any(_is(pattern, title) for pattern in self._skipped)
        self._path = [*outer, _Heading(level, title, skipped, self._is_in_index(title), depth)]

    def open_details(self) -> None:
        self._depth += 1

    def close_details(self) -> None:
        own = [i for i, heading in enumerate(self._path) if heading.depth == self._depth]
        if own:
            del self._path[own[0] :]
        self._depth -= 1

    def note_link(self, target: str, label: str = "") -> None:
        """An "Official skills by" heading may be only an index of sections further down."""
        if target.startswith("#") and self._under_official:
            self._official_anchors.add(anchor := _letters(target))
            if anchor not in self._anchors and _SKILLS_BY.search(target[1:]):
                self._unplaced_makers.add(_words(label.partition("(")[0]))

    @property
    def lists_something_else(self) -> bool:
        return self.skipped_title is not None

    @property
    def skipped_title(self) -> str | None:
        return next((h.title for h in self._path if h.lists_something_else), None)

    @property
    def official(self) -> bool:
        return self._under_official or any(h.names_official_maker for h in self._path)

    @property
    def category(self) -> str | None:
        """The nearest heading, unless it is the list's title or names who made the entries."""
        if not self._path or self._path[-1].level == 1:
            return None
        title = self._path[-1].title
        return None if _NAMES_A_MAKER.search(title) else title or None

    @property
    def _under_official(self) -> bool:
        return any(heading.title.lower().startswith(_OFFICIAL) for heading in self._path)

    def _is_in_index(self, title: str) -> bool:
        """By its anchor, or by the maker's name where the index's anchor leads nowhere."""
        if not _SKILLS_BY.search(title):
            return False
        words = _words(title)
        runs = (words[i : i + n] for i in range(len(words)) for n in range(1, 5))
        return _letters(title) in self._official_anchors or not self._unplaced_makers.isdisjoint(
            runs
        )


def _is(pattern: re.Pattern[str], title: str) -> bool:
    return pattern.fullmatch(title.lower().rstrip("?!")) is not None


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.lower()))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
