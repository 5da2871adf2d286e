"""Moves the indexes that commit 1ad829b wrote, which `formats/1-opensearch` is a snapshot of.

They have two shards. `Notes` had 900 records at stamp 5, of which `n0` was deleted at stamp 9.
"""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from findwell import Client, FindwellError, NewKey, SearchRequest
from support.archives import unpack
from support.relay import Relay
from support.servers import Server
from support.websites import wait_until

NOTES = {
    f"n{n}": {
        "Stamp": 5,
        "Text": {"a": "Wi-Fi foxes", "b": f"note {n}"},
        "Group": "ab"[n % 2],
        "Size": n,
    }
    for n in range(1, 900)
}


@pytest.fixture
def restored(opensearch):
    unpack("1-opensearch", opensearch.snapshots)
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", "nobody", opensearch.snapshots], check=True)
    opensearch.call("PUT", "/_snapshot/first", {"type": "fs", "settings": {"location": "first"}})
    opensearch.call("POST", "/_snapshot/first/first/_restore?wait_for_completion=true")
    yield opensearch
    opensearch.call("DELETE", "/first-*")


def notes(client):
    return {record.pop("Id"): record for record in client.records("Notes")}


def test_a_move_resumes_and_loses_no_write_that_comes_meanwhile(tmp_path, restored):
    copied, may_copy = [], threading.Event()

    def copy_one_batch(request):
        if "-next/_bulk" in request.path and b"foxes" in request.body:
            if copied and not may_copy.is_set():
                return None
            copied.append(request.body.count(b"version_type"))
        return request.forward()

    def totals(phrase):
        asked = SearchRequest(phrase=phrase, limit=1, typos=False)
        return [it.search(asked).total for it in (server.client, Client(server.url, key))]

    def indexes():
        return sorted(it[-1] for it in restored.call("GET", "/first-*-*/_alias"))

    with Relay(restored.url) as relay, relay.behaving(copy_one_batch):
        server = Server(tmp_path, f'[engine]\nurl = "{relay.url}"\nprefix = "first"')
        with server:
            client = server.client
            key = client.create_key(NewKey(role="search", filter={"$Not": {"Group": "a"}})).key
            wait_until(lambda: copied)
            assert client.table("Notes").rebuilding and notes(client) == NOTES
            assert (totals("fox"), totals("wifi")) == ([899, 450], [0, 0])
            assert client.search("note 77").hits[0].id == "n77"
            assert client.search(SearchRequest(phrase="haus quinse", typos=True)).total == 2
            client.put("Notes", "new", {"Text": {"a": "otter"}, "Group": "b", "Colour": "brown"})
            client.patch("Notes", "n1", {"Size": -1})
            assert client.delete_many("Notes", filter={"Size": 2}).deleted == 1
            assert totals("otter") == [1, 1]
            server.kill()
        restored.call("DELETE", "/first-catalog/_doc/turn-indexing")  # spares waiting for its end

        with server, ThreadPoolExecutor(2) as pool:
            client = Client(server.url, server.key, retries=0)

            def keep_writing(id):
                for number in count(1):
                    assert client.patch("Notes", id, {"Count": number}) == 5 + number
                    assert client.search("fox").total == 898
                    may_copy.set()
                    if not any(it.rebuilding for it in client.tables()):
                        return {"Stamp": 5 + number, "Count": number}

            last = dict(zip(["n3", "n4"], pool.map(keep_writing, ["n3", "n4"]), strict=True))
            expected = {id: it | last.get(id, {}) for id, it in NOTES.items() if id != "n2"}
            expected["n1"] |= {"Stamp": 6, "Size": -1}
            expected["new"] = {"Stamp": 1, "Text": {"a": "otter"}, "Group": "b", "Colour": "brown"}
            assert notes(client) == expected
            assert sum(copied) < 899 + 100, f"a batch was copied again: {copied}"
            assert totals("fox") == totals("wifi") == [898, 450]
            assert client.search(SearchRequest(phrase="fox", collapse="Group")).total == 2
            assert client.search("Haus").hits[0].title == "Größe"
            with pytest.raises(FindwellError, match="not above the stored 9"):
                client.put("Notes", "n0", {"Stamp": 9})

            assert indexes() == ["1", "1", "2", "2"]
            for hit in restored.call("GET", "/first-catalog/_search?q=tenant:default")["hits"][
                "hits"
            ]:
                long_ago = {"doc": {"state": {"moved_at": 1}}}
                restored.call("POST", f"/first-catalog/_update/{hit['_id']}?refresh=true", long_ago)
            wait_until(lambda: indexes() == ["2", "2"])
            assert "script" not in json.dumps(restored.call("GET", "/first-*-*/_settings"))
            assert notes(client) == expected


@pytest.mark.parametrize("cut_at", ["/_count", "/_aliases"])
def test_a_switch_that_is_cut_short_leaves_no_table_closed(tmp_path, restored, cut_at):
    cuts = count()

    def refuse_once(request):
        is_switching = "-next" in request.path or request.path == "/_aliases"
        if is_switching and request.path.endswith(cut_at) and not next(cuts):
            return 400, b'{"error": "cut short"}', {}
        return request.forward()

    with (
        Relay(restored.url) as relay,
        relay.behaving(refuse_once),
        Server(tmp_path, f'[engine]\nurl = "{relay.url}"\nprefix = "first"') as server,
    ):
        wait_until(lambda: "cut short" in server.log.read_text())
        assert server.client.patch("Notes", "n1", {"Size": 1}) == 6
        wait_until(lambda: not any(it.rebuilding for it in server.client.tables()))
        assert notes(server.client) == NOTES | {"n1": NOTES["n1"] | {"Stamp": 6}}
