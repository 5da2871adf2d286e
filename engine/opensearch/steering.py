"""What multiplies a score in the first pass, as in Boosts.java: rules, popularity and freshness."""

import math
import time
from collections.abc import Callable

from engine.opensearch import layout
from engine.opensearch.catalog import ClusterTable
from engine.opensearch.connection import Json
from engine.opensearch.filters import filter_query
from engine.search.plan import Page, SourcePlan

_MOST_BOOST = 1e6
_LEAST_LIFT = 0.1
"""A function makes OpenSearch score every match, which a lift of a few hundredths is not worth."""
_STEPS = 16


def steered(words: Json, source: SourcePlan, table: ClusterTable, page: Page) -> Json:
    if source.boosts:
        functions = [
            {"filter": filter_query(it.filter, table), "weight": it.factor} for it in source.boosts
        ]
        words = {
            "function_score": {"query": words, "functions": functions, "max_boost": _MOST_BOOST}
        }
    if source.rank and page.popularity >= _LEAST_LIFT:
        words = _lifted(words, source.rank, page.popularity, lambda it: _rank_at(it, source))
    if source.date and page.freshness >= _LEAST_LIFT:
        now = time.time() // 60 * 60_000  # so that the pages of one search agree
        words = _lifted(
            words, source.date, page.freshness, lambda it: now + page.half_life * math.log2(it)
        )
    return words


def _lifted(words: Json, field: str, weight: float, number_at: Callable[[float], float]) -> Json:
    """By e to the power of the ranker's value, in steps. `number_at` undoes the ranker."""
    functions = [
        {
            "filter": {"range": {layout.names(field).numbers: {"gte": number_at(value)}}},
            "weight": math.exp(weight * value),
        }
        for value in (step / _STEPS for step in range(_STEPS - 1, 0, -1))
    ]
    return {"function_score": {"query": words, "functions": functions, "score_mode": "first"}}


def _rank_at(popularity: float, source: SourcePlan) -> float:
    """Undoes `popularity` in Plan.java."""
    scale = source.rank_scale or 1
    return 10 ** (9 * popularity) - 1 if scale == "log" else scale * popularity / (1 - popularity)
