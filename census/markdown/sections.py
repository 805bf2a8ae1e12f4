"""Where in a list we are, and whether what stands there is an entry."""

import re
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
    r"|related( projects)?"
)
# An agent framework is an agent project, but a framework for writing servers is not a server.
_TOOLING: Final = re.compile(r"((mcp|server) )*(frameworks?|sdks?|libraries)( (&|and) \w+)?")
_NAMES_A_MAKER: Final = re.compile(r"\bby\b|@", re.IGNORECASE)
_OFFICIAL: Final = "official skills by"


@dataclass(frozen=True, slots=True)
class _Heading:
    level: int
    title: str


class Sections:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._path: list[_Heading] = []
        self._official_anchors: set[str] = set()

    def enter(self, level: int, title: str) -> None:
        # Lists often go from their contents straight to deeper headings, which are not part of it.
        outer = (h for h in self._path if h.level < level and not _is(_CONTENTS, h))
        self._path = [*outer, _Heading(level, without_marks(title))]

    def note_link(self, target: str) -> None:
        """An "Official skills by" heading may be only an index of sections further down."""
        if target.startswith("#") and self._under_official:
            self._official_anchors.add(_letters(target))

    @property
    def lists_something_else(self) -> bool:
        patterns = [_CONTENTS, _SOMETHING_ELSE] + [_TOOLING] * (self._kind != "agent_project")
        return any(_is(pattern, heading) for heading in self._path for pattern in patterns)

    @property
    def official(self) -> bool:
        return self._under_official or any(
            _letters(heading.title) in self._official_anchors
            and re.search(r"^official|skills? by", heading.title, re.IGNORECASE)
            for heading in self._path
        )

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


def _is(pattern: re.Pattern[str], heading: _Heading) -> bool:
    return pattern.fullmatch(heading.title.lower().rstrip("?!")) is not None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
