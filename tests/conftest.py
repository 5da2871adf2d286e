import hashlib
import os
from pathlib import Path

import hypothesis
import pytest

from bench import opensearch_server, seaweed_server
from bench.processes import scratch_folder
from support.servers import Server

# Both limits are on wall time, which a busy machine stretches.
hypothesis.settings.register_profile(
    "untimed", deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("untimed")

_ABOVE_THE_ENGINE = {"test_display", "test_keyless", "test_search_page"}
"""These files of tests/api test code that both engines share, so CI runs them on one."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Gives a file's tests to one worker, and all that need OpenSearch too, so one node serves."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "opensearch" in item.fixturenames or parameters.get("new_server") == "opensearch":
            item.add_marker(pytest.mark.opensearch)
            if item.path.stem in _ABOVE_THE_ENGINE:
                item.add_marker(pytest.mark.long)
            item.add_marker(pytest.mark.xdist_group("opensearch"))
        else:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{item.path.stem}"))
    if hasattr(config, "workerinput"):
        items.sort(key=_turn)


def _turn(item):
    """The longest group goes first and the short ones last, so that the workers end together."""
    if item.get_closest_marker("opensearch"):
        return 0
    folder = item.path.relative_to(Path(__file__).parent).parts[0]
    return {"api": 2, "unit": 3}.get(folder, 1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FINDWELL_TEST_ALL"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    """Without the local user, whom any test's search key would end for the tests after it."""
    with Server(tmp_path_factory.mktemp("server"), "[web]\nlocal_user = false") as server:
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


@pytest.fixture(scope="session")
def opensearch():
    if not opensearch_server.is_installed():
        pytest.skip("OpenSearch is not installed; `python -m bench.services` fetches it")
    with scratch_folder() as folder:
        server = opensearch_server.OpenSearchServer(folder / "node", "600m")
        server.economise()
        server.add_knn()
        with server:
            yield server


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    if not seaweed_server.is_installed():
        pytest.skip("SeaweedFS is not installed; `python -m bench.services` fetches it")
    with seaweed_server.SeaweedServer(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture(scope="session")
def cluster_settings(opensearch, seaweed):
    """For an installation of its own, whose texts of over 1,024 characters go to S3."""

    def settings(folder, *, engine="", storage=""):
        name = "t" + hashlib.sha256(bytes(folder)).hexdigest()[:12]
        return (
            f'\n[engine]\nurl = "{opensearch.url}"\nprefix = "{name}"\n{engine}\n'
            f"{seaweed.settings(name)}large_text = 1025\n{storage}\n"
        )

    return settings


@pytest.fixture(scope="session", params=["built-in", "opensearch"])
def new_server(request):
    """Makes a `Server` on the engine in turn. One on the same folder has the same records."""
    if request.param == "built-in":
        return Server
    cluster_settings = request.getfixturevalue("cluster_settings")
    return lambda folder, settings="": Server(folder, settings + cluster_settings(folder))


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
    """The URL of an empty one in PostgreSQL."""
    return postgres.new_database()
