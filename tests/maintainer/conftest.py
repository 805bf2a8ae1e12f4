from tests.publish.conftest import sqlite  # noqa: F401
