"""The programs that a listing can be known to work with."""

import re
from typing import Final

CLIENTS: Final = {
    "claude-desktop": "Claude Desktop",
    "claude-code": "Claude Code",
    "chatgpt": "ChatGPT",
    "cline": "Cline",
    "codex": "Codex",
    "cursor": "Cursor",
    "gemini-cli": "Gemini CLI",
    "openclaw": "OpenClaw",
    "vs-code": "VS Code",
    "windsurf": "Windsurf",
}
_BY_NAME: Final = {name: key for key, name in CLIENTS.items()} | {
    "VSCode": "vs-code",
    "Visual Studio Code": "vs-code",
}
# Case matters: a database has a cursor.
_NAME: Final = re.compile(rf"({'|'.join(_BY_NAME)})\b(?![- ](?:based|like|style|pagination))")
_DENIAL: Final = re.compile(
    r"\b(not|without|unlike|except|instead of|alternative to|similar to)\b[^.;,]{0,30}$", re.I
)


def clients_named_in(description: str) -> frozenset[str]:
    """Those that a publisher's own description names, other than to set itself apart from them."""
    return frozenset(
        _BY_NAME[found[1]]
        for found in _NAME.finditer(description)
        if not _DENIAL.search(description, 0, found.start())
    )
