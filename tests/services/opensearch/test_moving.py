"""`findwell migrate`, and backups to and from S3."""

import subprocess
from contextlib import contextmanager

import pytest

from findwell import Client, FindwellError, NewKey, Rule
from support.machines import KEY, sharing_server
from support.relay import Relay
from support.servers import COMMAND, Server
from support.websites import Website, page

NOTES = [
    {"Id": f"n{n}", "Stamp": 5, "Text": {"a": "Größe 😀 " * (n % 3) * 100 + "fox"}, "Size": n}
    for n in range(500)
]


@contextmanager
def installation(folder, settings=""):
    """With a crawl, two tenants, a tombstone and a key."""
    pages = {"/": page("walnut", "/leaf"), "/leaf": page("quince")}
    with Website(pages) as site, sharing_server(folder, None, settings) as server:
        assert server.run("crawl", site.url, "--delay", "0").returncode == 0
        server.client.put_many("Notes", NOTES)
        server.client.delete("Notes", "n0", stamp=9)
        server.client.save_rule("Notes", "r", Rule(phrase="fox", pin=["n7"]))
        server.client.create_tenant("other")
        Client(server.url, KEY, tenant="other").put("Notes", "o1", {"Text": "otter"})
        server.search_key = server.client.create_key(NewKey(role="search", tables=["Pages"])).key
        yield server


def contents(server):
    client = server.client
    return (
        client.tables(),
        client.rules("Notes"),
        [list(client.records(table.name)) for table in client.tables()],
        list(Client(server.url, KEY, tenant="other").records("Notes")),
        [hit.id for hit in client.search("fox").hits[:1] + client.search("").hits],
        [seed.url for seed in client.seeds()],
        client.list_keys(),
    )


def assert_is_copy(copy, source):
    assert contents(copy) == contents(source)
    assert Client(copy.url, source.search_key).search("quince fox").total == 1
    with pytest.raises(FindwellError, match="not above the stored 9"):
        copy.client.put("Notes", "n0", {"Stamp": 9})
    assert copy.client.check().differences == []


def said(result, status=0):
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    return result.stdout + result.stderr


def test_an_installation_moves_to_a_cluster_and_back(
    tmp_path, cluster_settings, opensearch, database
):
    settings = f'[crawl]\ndatabase = "{database}"\n' + cluster_settings(tmp_path)
    target = sharing_server(tmp_path / "new", None, settings)
    relayed = tmp_path / "relayed.toml"
    with installation(tmp_path / "old") as source, Relay(opensearch.url) as relay:

        def kill_after_a_bulk(request):
            answer = request.forward()
            if "_bulk" in request.path and request.body.count(b"\n") > 100:
                first.kill()
            return answer

        relayed.write_text(settings.replace(opensearch.url, relay.url))
        with relay.behaving(kill_after_a_bulk):
            first = subprocess.Popen([*COMMAND, "migrate", "--to", relayed], env=source.env)
            assert first.wait() < 0
        migrate = ("migrate", "--to", str(target.config))
        assert "default/Notes: 499 records, 300 changes copied, verified" in said(
            source.run(*migrate)
        )
        source.client.patch("Notes", "n1", {"Size": -1})
        source.client.delete("Notes", "n2")
        source.client.delete_rule("Notes", "r")
        source.client.save_rule("Notes", "s", Rule(phrase="fox", pin=["n8"]))
        assert "498 records, 2 changes copied, verified" in said(source.run(*migrate))

        with target:
            assert_is_copy(target, source)
            place = said(target.run("backup")).split()[-1].rstrip(".")
            assert "is not empty" in said(target.run("backup", place), 1)
            assert "to one machine" in said(target.run("restore", place), 1)

            added = target.client.create_key(NewKey(role="search"))
            assert "in use" in said(source.run(*migrate), 1)
            assert added.id in [key.id for key in target.client.list_keys()]

        restored = sharing_server(
            tmp_path / "restored", None, settings[settings.index("[storage]") :]
        )
        assert "not a whole backup" in said(restored.run("restore", place + "x"), 1)
        said(restored.run("restore", place))
        with restored:
            assert_is_copy(restored, source)


def test_nothing_is_moved_into_another_installation(tmp_path, cluster_settings, database):
    records, state = cluster_settings(tmp_path), f'[crawl]\ndatabase = "{database}"\n'
    with Server(tmp_path / "other", state + records) as other, Server(tmp_path / "old") as source:
        other.client.put("Notes", "theirs", {"Text": "hen"})
        other.client.create_key(NewKey(role="search"))
        source.client.put("Notes", "ours", {"Text": "fox"})
        for settings, cause in [
            (records, "no copy of one here"),
            (state, "of another installation"),
            ("", "nothing to move"),
        ]:
            (tmp_path / "to.toml").write_text(settings)
            assert cause in said(source.run("migrate", "--to", str(tmp_path / "to.toml")), 1)
        assert [record["Id"] for record in other.client.records("Notes")] == ["theirs"]
