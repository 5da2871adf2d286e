"""A table's index is merged once it has changed much and gone quiet."""

from engine.opensearch.catalog import ClusterCatalog
from engine.opensearch.compaction import Compaction
from engine.opensearch.connection import ClusterConnection
from engine.opensearch.indexes import ClusterIndexes
from support.relay import Relay
from support.servers import Server, settings_in
from support.websites import wait_until


def test_only_a_quiet_table_that_has_changed_much_is_merged_and_only_once(tmp_path, opensearch):
    merged = []

    def note(passing):
        if "_forcemerge" in passing.path:
            merged.append(passing.path.split("/")[1])
        return passing.forward()

    engine = '[engine]\nurl = "{}"\nprefix = "compaction"'
    with Relay(opensearch.url) as relay, relay.behaving(note):
        with Server(tmp_path, engine.format(opensearch.url)) as server:
            for start in (0, 300):
                server.client.put_many("Many", [{"Id": start + n, "Text": "a"} for n in range(300)])
            server.client.put("Few", "one", {"Text": "fox"})
        server.config.write_text(engine.format(relay.url))
        settings = settings_in(server.env)
        connection = ClusterConnection(settings)
        indexes = ClusterIndexes(connection, settings.engine)
        tables = ClusterCatalog(connection, indexes, settings).tables()
        [index] = [it.backing_index for it in tables if it.name == "Many"]
        compaction = Compaction(connection)
        compaction.merge_quiet(tables)
        assert merged == []
        compaction.merge_quiet(tables)
        compaction.merge_quiet(tables)
    assert merged == [index]
    segments = f"/{index}/_stats/segments"
    wait_until(
        lambda: opensearch.call("GET", segments)["_all"]["primaries"]["segments"]["count"] == 1
    )
