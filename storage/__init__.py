"""Tables, migrations and queries for SQLite and Postgres, and the Redis result stream."""
