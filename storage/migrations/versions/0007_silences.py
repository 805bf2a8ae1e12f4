"""Provisional silences, which wait for their second look."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
