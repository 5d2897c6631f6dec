import os
import uuid
from contextlib import contextmanager

import pytest

VARIABLE = "LONGGAME_TEST_POSTGRES"


def administer(statement):
    import psycopg

    with psycopg.connect(os.environ[VARIABLE], autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def new_postgres_database():
    if VARIABLE not in os.environ:
        pytest.skip(f"No PostgreSQL: run `.ci/with-postgres make test`, or set {VARIABLE}.")
    name = f"test_{uuid.uuid4().hex}"
    administer(f"CREATE DATABASE {name}")
    try:
        yield f"{os.environ[VARIABLE].rpartition('/')[0]}/{name}"
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")
