"""Vectors on a cluster with and without the k-NN plug-in. `e2e/meaning` has Hybrid itself."""

import pytest

from bench.opensearch_server import OpenSearchServer
from bench.processes import scratch_folder
from findwell import SearchRequest
from support.embeddings import EmbeddingService, wait_for_vectors
from support.relay import Relay
from support.servers import Server
from support.websites import wait_until

HYBRID = SearchRequest(phrase="settee", hybrid=True)
LONG = "".join(f"Paragraph {n} is about thing{n}. " * 15 + "\n\n" for n in range(12))


@pytest.fixture
def service():
    with EmbeddingService() as service:
        service.dimensions = 256
        yield service


def test_a_table_gets_its_graph_later_and_no_text_is_embedded_twice(
    tmp_path, cluster_settings, service
):
    with Server(tmp_path, cluster_settings(tmp_path)) as server:
        server.client.put_many("T", [{"Id": "a", "Text": "couch"}, {"Id": "b", "Text": LONG}])
    with Server(tmp_path, service.settings() + cluster_settings(tmp_path)) as server:
        client = server.client
        wait_for_vectors(client)
        assert [hit.id for hit in client.search(HYBRID).hits] == ["a"]
        assert client.table("T").vectors == len(service.passages) > 10
        assert "k-NN" not in server.log.read_text()

        embedded = len(service.passages)
        client.patch("T", "a", {"Size": 1})
        assert client.search(HYBRID).total == 1
        client.put_many("T", [{"Id": "a", "Text": "heron"}, {"Id": "b", "Text": LONG + "couch"}])
        assert "a" not in [hit.id for hit in client.search(HYBRID).hits]
        wait_for_vectors(client)
        assert len(service.passages) - embedded == 2


def test_of_two_servers_with_different_models_the_first_has_its_way_until_it_stops(
    tmp_path, cluster_settings, service
):
    cluster = cluster_settings(tmp_path)
    with EmbeddingService() as other, Server(tmp_path / "1", service.settings() + cluster) as first:
        first.client.put("T", "a", {"Text": "couch"})
        wait_for_vectors(first.client)
        with Server(tmp_path / "2", other.settings("wider") + cluster) as second:
            wait_until(lambda: second.client.table("T").rebuilding)
            for id in "bcd":
                second.client.put("T", id, {"Text": f"heron {id}"})
                wait_for_vectors(first.client)
            assert not other.passages and not first.client.table("T").rebuilding
            first.stop()
            wait_for_vectors(second.client)
            assert [hit.id for hit in second.client.search(HYBRID).hits] == ["a"]


def test_a_server_whose_model_is_away_leaves_embedding_to_another(
    tmp_path, cluster_settings, service
):
    cluster = cluster_settings(tmp_path)
    with Relay("") as nothing, nothing.away():
        away = f'[semantic]\nenabled = true\nurl = "{nothing.url}"\nmodel = "any"\n'
        with Server(tmp_path / "1", away + cluster) as first:
            first.client.put("T", "a", {"Text": "couch"})
            with Server(tmp_path / "2", service.settings() + cluster) as second:
                wait_for_vectors(second.client)
                assert [hit.id for hit in second.client.search(HYBRID).hits] == ["a"]


@pytest.mark.usefixtures("opensearch")  # so that the two nodes are not busy at once
@pytest.mark.long
def test_without_the_plug_in_meaning_reorders_and_the_server_says_so(tmp_path, service):
    with scratch_folder() as folder:
        node = OpenSearchServer(folder / "node", "400m")
        node.economise()
        settings = f'{service.settings()}[engine]\nurl = "{node.url}"'
        with node, Server(tmp_path, settings) as server:
            client = server.client
            texts = {"far": "red heron", "near": "red couch couch", "wordless": "couch"}
            client.put_many("T", [{"Id": id, "Text": text} for id, text in texts.items()])
            wait_for_vectors(client)
            found = client.search(SearchRequest(phrase="a red old big settee", hybrid=True))
            assert [hit.id for hit in found.hits] == ["near", "far"]
            assert "lacks the k-NN plug-in" in server.log.read_text()
