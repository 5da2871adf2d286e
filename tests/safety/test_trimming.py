import os

from conf.settings import load_settings
from engine.search.searching import Scope
from engine.service import Engine
from engine.writing import Write
from findwell import SearchRequest, Table
from websites import wait_until


def test_the_log_and_old_versions_go_once_no_search_can_see_them(tmp_path):
    engine = Engine(load_settings(os.devnull, tmp_path), lambda *_: None, print)

    def write(*writes):
        return list(engine.write("default", "T", writes, create=Table()))

    def kinds():
        return sorted(key[:1].decode() for key, _ in table.records.database.scan(b""))

    try:
        write(Write("put", "a", fields={"Text": "fox " * 1000}), Write("put", "b", 7))
        table = engine._table("default", "T")
        searching = table.snapshot()
        write(Write("put", "a", fields={"Text": "hen"}), Write("delete", "b"))
        wait_until(lambda: table._index.committed == 4 and table.records.trimmed == 2)
        [head] = table.records.heads([1])
        assert table.records.whole(1, head) == {"Text": "fox " * 1000}
        del searching
        wait_until(lambda: table.records.trimmed == 4)
        # The catalog, one head, the pointer and the tombstone, the state, and the trim mark.
        assert kinds() == ["c", "h", "i", "i", "s", "t"]
        assert write(Write("put", "b", 8))[0].code == "stale"
        assert engine.search(SearchRequest(phrase="hen"), Scope()).total == 1
        engine.drop("default", "T")
        assert kinds() == []
    finally:
        engine.close()
