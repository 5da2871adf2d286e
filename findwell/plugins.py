"""Every extension point. A plug-in is a function, named in the settings or by an entry point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from findwell.search import SearchRequest
from findwell.tables import Record


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A match that is being ranked. `signals` holds the built-in rankers' values, from 0 to 1."""

    table: str
    id: str
    record: Record
    signals: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Window:
    """The best matches that words found, up to 100, best first."""

    request: SearchRequest
    candidates: Sequence[Candidate]


Ranker = Callable[[Window], Sequence[float]]
"""Gives each candidate a value from 0 to 1. Entry point group: `findwell.rankers`."""

ScriptSource = Callable[[SearchRequest], Iterable[Record]]
"""Yields records, each with an `Id`, to search now. Entry point group: `findwell.sources`."""
