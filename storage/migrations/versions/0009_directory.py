"""Stored scores, and full-text search."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_index("results_by_host", "results", ["host", "ring", "cycle_id"])
