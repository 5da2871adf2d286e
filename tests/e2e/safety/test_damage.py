"""Starts on a data folder whose files have been damaged or lost."""

import hashlib
import random
import shutil

import pytest

from findwell import Field, Table
from support.servers import Server
from support.websites import wait_until

COUNT = 400


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    chance = random.Random(1)
    with Server(tmp_path_factory.mktemp("original")) as server:
        server.client.declare("T", Table(fields=[Field(name="Bulk", index=False)]))
        records = [
            {"Id": n, "Text": f"fox {n}", "Bulk": chance.randbytes(2000).hex()}
            for n in range(COUNT)
        ]
        server.client.put_many("T", records)
        wait_until(lambda: any(server.data.glob("records/*.sst")))
        for number in range(50):
            server.client.put("T", number, {"Text": "fox " * 500})
        server.kill()
    return server.data


@pytest.fixture
def copy(original, tmp_path):
    server = Server(tmp_path)
    shutil.copytree(original, server.data)
    return server


def largest(folder, pattern):
    return max(folder.glob(pattern), key=lambda file: file.stat().st_size)


def scribble(file):
    with file.open("r+b") as content:
        content.seek(file.stat().st_size // 2)
        content.write(b"damage" * 10)


INDEX_DAMAGE = {
    "gone": lambda data: shutil.rmtree(data / "index"),
    "scribbled on": lambda data: [scribble(it) for it in data.glob("index/*/*/_*")],
    "commit cut short": lambda data: largest(data, "index/*/*/segments_*").write_bytes(b"x"),
}


@pytest.mark.parametrize("damage", INDEX_DAMAGE)
def test_an_index_is_rebuilt_with_a_log_line(copy, damage):
    INDEX_DAMAGE[damage](copy.data)
    with copy:
        assert copy.client.search("fox").total == COUNT
        assert copy.client.check().differences == []
    assert f"Rebuilding the index of T from its {COUNT} records" in copy.log.read_text()


def test_an_index_made_by_other_analysers_is_rebuilt(copy, tmp_path):
    (tmp_path / "newer.py").write_text(
        "from engine.embedded import table_index\n"
        "table_index.INDEX_FORMAT += 1\ndef ranker(window): ...\n"
    )
    copy.config.write_text('[plugins]\npath = ["."]\nrankers = { Unused = "newer.ranker" }')
    with copy:
        assert copy.client.search("fox").total == COUNT
    assert "Rebuilding the index of T" in copy.log.read_text()


RECORD_DAMAGE = {
    "table file": lambda data: scribble(largest(data, "records/*.sst")),
    "log": lambda data: scribble(largest(data, "records/*.log")),
    "table file gone": lambda data: largest(data, "records/*.sst").unlink(),
    "pointer gone": lambda data: (data / "records/CURRENT").unlink(),
    "all gone": lambda data: shutil.rmtree(data / "records"),
}


@pytest.mark.parametrize("damage", RECORD_DAMAGE)
def test_damaged_records_stop_the_server_and_stay_as_they_are(copy, damage):
    def contents():
        files = [*copy.data.glob("records/*.sst"), *copy.data.glob("index/*/*/*")]
        files += copy.data.glob("records/*.log") if damage == "log" else []
        return {file: hashlib.sha256(file.read_bytes()).digest() for file in files}

    RECORD_DAMAGE[damage](copy.data)
    before = contents()
    result = copy.run("serve", "--port", "0", timeout=120)
    assert result.returncode == 1
    assert "findwell restore" in result.stderr and "Traceback" not in result.stderr
    assert contents().items() >= before.items()


def test_damage_found_while_serving_stops_the_server(copy):
    with copy:
        scribble(largest(copy.data, "records/*.sst"))
        assert copy.run("check").returncode == 1
        assert copy.process.wait(60) == 1
    assert "Corruption" in copy.log.read_text()


def test_check_finds_a_damaged_index_and_reindex_mends_it(copy):
    with copy:
        scribble(largest(copy.data, "index/*/*/_*"))
        result = copy.run("check")
        assert (result.returncode, "T: The index is damaged" in result.stdout) == (1, True)
        assert copy.run("reindex").stdout == f"Indexed {COUNT} records again.\n"
        assert copy.run("check").stdout == f"All agree: {COUNT} records checked.\n"


@pytest.mark.long
def test_a_record_with_too_many_words_for_the_heap_is_kept_and_reported(tmp_path):
    record = {"Text": " ".join(map(str, range(10**6, 2 * 10**6))), "Title": "numbers"}
    with Server(tmp_path, "java_heap_mb = 128") as server:
        server.client.put("T", "big", record)
        assert server.client.table("T").unindexed == ["big"]
        assert server.client.search("+numbers +1000001").total == 1
        assert server.client.get("T", "big")["Text"] == record["Text"]
        # In one batch, which the cores share.
        shorter = {"Text": record["Text"][:1_500_000]}
        server.client.put_many("U", [shorter | {"Id": id} for id in "ab"])
        assert server.client.search("+1000001").total == 3


def test_an_index_that_was_left_in_pieces_is_merged_after_the_next_start(tmp_path):
    with Server(tmp_path) as server:
        for start in range(0, 600, 200):
            server.client.put_many("T", ({"Id": start + n, "Text": "fox"} for n in range(200)))
    with server:
        wait_until(lambda: len(list(server.data.glob("index/*/*/*.si"))) == 1)
        assert server.client.search("fox").total == 600
