import pytest

from bench.processes import scratch_folder


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="The extra `scale` is not installed")
    from bench.postgres_server import PostgresServer

    if not PostgresServer.is_installed():
        pytest.skip("PostgreSQL is not installed")
    with scratch_folder() as folder, PostgresServer(folder / "postgres") as server:
        yield server


@pytest.fixture
def database(postgres):
    """The URL of an empty one."""
    return postgres.new_database()
