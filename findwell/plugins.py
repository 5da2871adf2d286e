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


@dataclass(frozen=True, kw_only=True)
class File:
    """A file that a crawl has fetched. Its bytes decided `media_type`."""

    url: str
    name: str
    media_type: str
    content: bytes


Ranker = Callable[[Window], Sequence[float]]
"""Gives each candidate a value from 0 to 1. Entry point group: `findwell.rankers`."""

ScriptSource = Callable[[SearchRequest], Iterable[Record]]
"""Yields records, each with an `Id`, to search now. Entry point group: `findwell.sources`."""

Extractor = Callable[[File], Record]
"""Returns a file's fields, such as `Title` and `Text`. Entry point group: `findwell.extractors`.

Its name is the media type (`application/pdf`, `image/*`) or the extension (`.ipynb`) that it reads.
"""

Enricher = Callable[[Record], Record | None]
"""Returns fields to set on a crawled record. Entry point group: `findwell.enrichers`.

A field whose value is None is removed.
"""
