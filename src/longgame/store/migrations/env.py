"""Alembic runs this, on the connection that `database.migrate` has locked."""

from alembic import context

from longgame.store.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
