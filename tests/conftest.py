import os
from pathlib import Path

import pytest

from servers import Server


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def server(running_server):
    """A real server with no tables. For settings or a data folder of its own, use `Server`."""
    for table in running_server.client.tables():
        running_server.client.drop(table.name)
    return running_server


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("FINDWELL_TEST_DATA")
    if not folder:
        pytest.skip("FINDWELL_TEST_DATA does not name the folder of public test files")
    return Path(folder)
