"""Sends the searches that do not depend on each other in one round trip."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from engine.opensearch.connection import ClusterConnection, Json

_LONGEST_TARGET = 3800
"""OpenSearch reads 4 kB of a request's first line."""
_threads = ThreadPoolExecutor(32, "opensearch")


class _Search(NamedTuple):
    """`read` is given its answer."""

    target: str
    body: Json
    read: Callable[[Json], None]


class Round:
    """`_msearch` gives no scores of named queries, so a search that needs them goes beside it."""

    def __init__(self, connection: ClusterConnection, preference: str) -> None:
        """The same `preference` gets the same copies of the shards, whose statistics differ."""
        self._connection = connection
        self._preference = preference
        self._plain: list[_Search] = []
        self._scored: list[_Search] = []
        self.timed_out = False

    def extend_to(self, deadline: float) -> None:
        self._connection = self._connection.until(deadline)

    def add(
        self, index: str, body: Json, read: Callable[[Json], None], *, is_scored: bool = False
    ) -> None:
        (self._scored if is_scored else self._plain).append(_Search(index, body, read))

    def send(self) -> None:
        """Reads the plain answers first, and each kind in the order in which it was added."""
        plain, scored = self._plain, self._scored
        self._plain, self._scored = [], []
        requests = [partial(self._together, plain)] if plain else []
        requests += [partial(self._alone, search) for search in scored]
        others = [_threads.submit(request) for request in requests[1:]]
        answers = [answer for request in requests[:1] for answer in request()]
        answers += [answer for other in others for answer in other.result()]
        for search, answer in zip([*plain, *scored], answers, strict=True):
            self.timed_out |= answer["timed_out"]
            search.read(answer)

    def _together(self, searches: list[_Search]) -> list[Json]:
        return self._connection.searches([it[:2] for it in searches], self._preference)

    def _alone(self, search: _Search) -> list[Json]:
        parameters = {"include_named_queries_score": "true", "preference": self._preference}
        target, prefix = search.target, self._connection.prefix
        if len(target) > _LONGEST_TARGET:  # its query names each index too, and matches no other
            target = f"{prefix}-*,-{prefix}-catalog"
        return [self._connection.search(target, search.body, **parameters)]
