"""Creating and migrating the tables. Alembic is slow to import, so it loads only when needed."""

from pathlib import Path
from typing import Final

from sqlalchemy import Connection, inspect, text

from common.errors import ObservatoryError

MIGRATIONS: Final = Path(__file__).with_name("migrations")
_MIGRATION_LOCK: Final = 0x0B5E_0001


def revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def is_up_to_date(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    stored = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if stored and stored not in revisions():
        raise ObservatoryError(
            f"the database has format {stored}, which this release does not know: "
            "upgrade the program, or restore a backup"
        )
    return bool(stored == revisions()[-1])


def bring_up_to_date(connection: Connection) -> None:
    """In the caller's transaction. Of two programs that start together, the second waits."""
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":
        connection.execute(text("SET LOCAL lock_timeout = 0"))
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
