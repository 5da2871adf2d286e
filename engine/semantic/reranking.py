"""Compares a phrase with the stored vectors of the records in a search's window."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from conf.settings import Settings
from engine.search.sources import Searchable
from engine.semantic.embedding import Embedder
from engine.semantic.model import Model, Vectors, model_folder
from engine.semantic.worker import STORED_TYPE
from engine.table import LiveTable

_FEEDBACK_RECORDS = 3
_FEEDBACK_PART = 0.3
_LEAST_FOR_FEEDBACK = 10


class Semantic:
    def __init__(self, settings: Settings) -> None:
        folder = model_folder(settings)
        self._model = Model(folder, settings.semantic.tokens, threads=1)
        self.embedder = Embedder(settings.semantic, folder)

    def similarities(
        self, phrase: str, window: Sequence[tuple[Searchable, int]], by_words: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """One for each table and version; NaN for a record that has no vector yet."""
        similarities = np.full(len(window), np.nan)
        rows: list[int] = []
        vectors: list[bytes] = []
        for table in {table for table, _ in window if isinstance(table, LiveTable) and phrase}:
            newest = self.embedder.embedded_up_to(table)
            keys = {
                row: table.records.vector_key(version)
                for row, (its_table, version) in enumerate(window)
                if its_table is table and version <= newest
            }
            for row, vector in zip(keys, table.records.reader.get([*keys.values()]), strict=True):
                if vector:
                    rows.append(row)
                    vectors.append(vector)
        if rows:
            stored = np.frombuffer(b"".join(vectors), STORED_TYPE).reshape(len(rows), -1)
            query = self._model.embed([phrase])[0]
            similarities[rows] = _with_feedback(stored.astype(np.float32), query, by_words[rows])
        return similarities


def _with_feedback(records: Vectors, query: Vectors, by_words: NDArray[np.float64]) -> Vectors:
    """Rocchio's feedback: moves the query toward the records that words and meaning agree on."""
    cosines = records @ query
    if len(records) < _LEAST_FOR_FEEDBACK:
        return cosines
    agreement = by_words + cosines / (np.ptp(cosines) or 1)
    best = records[np.argsort(-agreement, kind="stable")[:_FEEDBACK_RECORDS]].mean(axis=0)
    moved: Vectors = records @ ((1 - _FEEDBACK_PART) * query + _FEEDBACK_PART * best)
    return moved
