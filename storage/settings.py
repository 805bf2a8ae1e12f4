"""Where the database is."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from common.settings import Settings, setting


@dataclass(frozen=True)
class StorageSettings(Settings):
    database_url: str | None = setting(None, str)


def data_folder() -> Path:
    """The user's own folder for this program's data."""
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / usual) / "agent-observatory"
