"""Every test here runs on both engines."""

import pytest

from findwell import NewKey


class Api:
    """The JSON API as any HTTP client sees it."""

    def __init__(self, server):
        self.server = server

    def call(self, method, path, json=None, status=200, **options):
        answer = self.server.request(method, path, json, **options)
        assert answer.status == status, answer.data
        return answer.json()

    def error(self, method, path, json=None, status=400, **options):
        return self.call(method, path, json, status, **options)["Error"]

    def declare(self, table="T", *fields, **keys):
        fields = [{"Name": it} if isinstance(it, str) else it for it in fields]
        return self.call("PUT", f"/api/tables/{table}", {"Fields": fields, **keys})

    def put(self, table="T", **records):
        """Each keyword is an id; text alone becomes the field `Text`."""
        given = [
            {"Id": id, **({"Text": it} if isinstance(it, str) else it)}
            for id, it in records.items()
        ]
        report = self.call("POST", f"/api/tables/{table}/records", given)
        assert report == {"Written": len(given), "Stale": 0, "Errors": []}

    def key(self, **filter):
        """A search key with this fixed filter."""
        return self.server.client.create_key(NewKey(role="search", filter=filter)).key

    def search(self, phrase, **keys):
        return self.call("POST", "/api/search", {"Phrase": phrase, **keys})

    def refusal(self, phrase="x", status=400, **keys):
        return self.error("POST", "/api/search", {"Phrase": phrase, **keys}, status)

    def ids(self, phrase, **keys):
        return [hit["Id"] for hit in self.search(phrase, **keys)["Hits"]]

    def found(self, phrase, **keys):
        """The ids in order of the alphabet, joined."""
        return "".join(sorted(self.ids(phrase, **keys)))

    def hit(self, phrase, **keys):
        [hit] = self.search(phrase, **keys)["Hits"]
        return hit

    @staticmethod
    def marked(hit, part="Body"):
        return [hit[part][start:end] for start, end in hit[f"{part}Positions"]]


@pytest.fixture(scope="session")
def running_server(tmp_path_factory, new_server):
    with new_server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def api(server):
    return Api(server)


@pytest.fixture(scope="session")
def api_of():
    """For a test that starts a server of its own."""
    return Api
