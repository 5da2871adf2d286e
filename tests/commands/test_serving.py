"""Starting and stopping the server, and the commands that find it."""

import json
import os
import signal
import socket

import pytest

from conf.data_folder import DataFolder
from conf.local_server import ServerLocator
from conf.settings import load_settings
from findwell import Client
from servers import Server
from websites import wait_until


def assert_refused(result, *words):
    assert result.returncode == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert "Traceback" not in result.stderr


def wait_until_free(data):
    wait_until(lambda: not DataFolder(data).is_held("owner"))


def test_a_port_in_use_is_named(tmp_path, server):
    port = server.url.rpartition(":")[2]
    assert_refused(Server(tmp_path).run("serve", "--port", port), f"Port {port}", "--port")


def test_a_second_server_on_the_folder_is_refused(server):
    server.client.put("T", "a", {"Text": "fox"})
    assert_refused(server.run("serve", "--port", "0"), "already running", server.url)
    assert server.client.search("fox").total == 1
    assert DataFolder(server.data).address().url == server.url


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("prot = 1", ["'prot'", "'port'"]),
        ("[limits]\nrecord_mb = 0", ["limits.record_mb"]),
        ('[crawl.hosts."a.example:443"]', ["80 and 443"]),
        ("port = ", ["not valid TOML", "line 1"]),
    ],
)
def test_wrong_settings_stop_the_start(tmp_path, settings, words):
    assert_refused(Server(tmp_path, settings + "\n").run("serve"), *words)


def test_a_newer_format_is_refused_untouched(tmp_path):
    server = Server(tmp_path)
    server.data.mkdir()
    (server.data / "format").write_text("999\n")
    assert_refused(server.run("serve", "--port", "0"), "999", "newer release")
    assert not (server.data / "records").exists()


def test_sigterm_stops_cleanly_and_frees_the_port(tmp_path):
    with Server(tmp_path) as server:
        server.client.put("T", "a", {"Text": "fox"})
    assert server.process.returncode == 0
    assert not DataFolder(server.data).is_held("owner")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])))


def test_the_worker_does_not_outlive_a_killed_server(tmp_path):
    server = Server(tmp_path).start()
    os.kill(server.process.pid, signal.SIGKILL)
    server.process.wait()
    wait_until_free(server.data)


def test_a_killed_servers_address_is_not_taken_for_the_next_owners(tmp_path):
    server = Server(tmp_path).start()
    server.kill()
    folder = DataFolder(server.data)
    with folder.lock("owner", wait=True):
        assert folder.address() is None


def test_search_prints_hits_and_starts_a_server_when_none_runs(tmp_path):
    with Server(tmp_path) as server:
        server.client.put("T", "a", {"Title": "Red \x1b[2J fox", "Text": "A fox\nran"})
        server.client.put("T", "b", {"Title": "Hen", "Text": "fox and hen"})
        printed = server.run("search", "fox", "-hen").stdout
        assert printed.startswith("1. Red \\x1b[2J fox\n   T/a\n   A fox ran\n\n1 found")
    assert json.loads(server.run("search", "fox", "--json").stdout)["Total"] == 2
    wait_until_free(server.data)


def test_a_private_server_gives_way_and_its_client_follows(tmp_path):
    server = Server(tmp_path)
    locator = ServerLocator(load_settings(server.config, server.data))
    client = Client(locator.url(), locator.key(), relocate=locator.url)
    client.put("T", "a", {"Text": "fox"})
    with server:
        client.put("T", "b", {"Text": "fox"})
        assert client.url == server.url
        assert server.client.search("fox").total == 2
