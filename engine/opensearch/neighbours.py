"""The records nearest to the phrase in meaning, by the k-NN plug-in, as in Neighbours.java."""

import math
from array import array
from functools import partial

from engine.opensearch import layout
from engine.opensearch.chunks import recipe_in
from engine.opensearch.connection import Json
from engine.opensearch.documents import StoredRecord
from engine.opensearch.first_pass import FirstPass, TableQuery
from engine.opensearch.hits import Candidate, HitReader
from engine.opensearch.queries import all_of
from engine.opensearch.rounds import Round
from engine.opensearch.signals import SignalQueries
from engine.search.plan import Meaning

_MOST = 30
_OF_NEAREST = 0.7
_CHUNKS_AT_FLOOR, _PER_TENFOLD = 1000, 0.04
_COUNTED_RECORDS = 100_000
"""Of each shard, for the floor."""
_KEPT_IN_WALK = 200


def recipes_of(first_pass: FirstPass) -> dict[int, str]:
    """By source, what a record's `embedded` must be for its vectors to be compared."""
    meaning = first_pass.plan.meaning
    return {
        it.number: recipe_in(it.table, it.source.recipe, len(meaning.vector))
        for it in first_pass.targets
        if meaning and it.source.recipe
    }


class Neighbours:
    """Without Hybrid it still finds how near the deep chunks of a long record are."""

    def __init__(self, first_pass: FirstPass, meaning: Meaning) -> None:
        self._first_pass, self._meaning = first_pass, meaning
        self._recipes = recipes_of(first_pass)
        self._targets = [
            it
            for it in first_pass.targets
            if it.number in self._recipes and it.table.state.dimensions == len(meaning.vector)
        ]
        self.may_match = any(it.source.hybrid for it in self._targets)
        self._floor = meaning.floor
        self.nearest: list[Candidate] = []

    def ask(self, round: Round, signals: SignalQueries, reader: HitReader) -> None:
        if not self._targets:
            return

        def read(answer: Json) -> None:
            self.nearest = reader.read(answer, is_measured=True)
            for it in self.nearest:
                it.hit.similarity, it.hit.score = 2 * it.hit.score - 1, 0

        def nearest(target: TableQuery) -> Json:
            return signals.measuring(self._nearest(target), target, is_rescored=False)

        index, query = self._first_pass.across(nearest, self._targets)
        round.add(
            index, {"query": query, **reader.request(_MOST, is_ranked=True)}, read, is_scored=True
        )
        index, query = self._first_pass.across(self._compared, self._targets)
        counted = {"chunks": {"sum": {"field": layout.VECTOR_COUNT}}}
        body = {"query": query, "size": 0, "aggs": counted, "terminate_after": _COUNTED_RECORDS}
        round.add(index, body, self._raise_floor)

    def _compared(self, target: TableQuery) -> Json:
        is_embedded = {"term": {"embedded": self._recipes[target.number]}}
        return all_of(target.binding(requires=True), is_embedded)

    def _nearest(self, target: TableQuery) -> Json:
        walk = {
            "vector": array("b", self._meaning.vector).tolist(),
            "k": _MOST,
            "method_parameters": {"ef_search": _KEPT_IN_WALK},
            "filter": self._compared(target),
        }
        nearest = {"knn": {f"{layout.CHUNKS}.vector": walk}}
        nested = {"nested": {"path": layout.CHUNKS, "score_mode": "max", "query": nearest}}
        return {"bool": {"must": nested, "filter": self._compared(target)}}

    def _raise_floor(self, answer: Json) -> None:
        chunks = answer["aggregations"]["chunks"]["value"]
        self._floor += _PER_TENFOLD * math.log10(max(1, chunks / _CHUNKS_AT_FLOOR))

    def matching(self) -> list[Candidate]:
        """Those that are near enough to match under Hybrid."""
        sources = self._first_pass.plan.sources
        found = [it for it in self.nearest if sources[it.hit.source].hybrid]
        is_near = partial(self._is_near, max((it.hit.similarity or 0 for it in found), default=0))
        return [it for it in found if is_near(it.hit.similarity or 0)]

    def _is_near(self, nearest: float, cosine: float) -> bool:
        baseline = self._meaning.baseline
        least = max(self._floor * (1 - baseline), _OF_NEAREST * (nearest - baseline))
        return cosine - baseline >= least

    def near_chunks(self, source: int, stored: StoredRecord) -> list[tuple[int, int]]:
        """Those that are near enough to be shown for their meaning, the nearest first."""
        import numpy as np

        chunks = stored.chunks
        if not (chunks and chunks.hashes and stored.embedded == self._recipes.get(source)):
            return []
        vectors = (
            np.frombuffer(chunks.vectors, np.int8).reshape(len(chunks.hashes), -1).astype(float)
        )
        phrase = np.frombuffer(self._meaning.vector, np.int8).astype(float)
        cosines = vectors @ phrase / np.linalg.norm(vectors, axis=1) / np.linalg.norm(phrase)
        order = np.argsort(-cosines, kind="stable").tolist()
        return [chunks.spans[n] for n in order if self._is_near(cosines[order[0]], cosines[n])]
