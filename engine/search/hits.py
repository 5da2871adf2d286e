"""Builds the hits of one page of results, with a second call to Java and one multi-get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.leaves import root_of, select
from engine.search import passages
from engine.search.finding import Finder
from engine.search.passages import Excerpt
from engine.search.plan import Passage, PassageRequest
from engine.search.ranking import Ranking
from engine.search.sources import Searched
from engine.storage.database import Reader
from engine.storage.packing import Head, decode_head
from findwell import Hit, Record, SearchRequest

Linker = Callable[[str, Head, str | None, int | None], str | None]
"""Gives a hit's `Link` from its table, its head, and the field and offset of its passage."""


@dataclass(slots=True)
class _Shown:
    match: int
    source: Searched
    version: int
    in_title: Passage | None
    in_body: Passage | None
    piece_keys: dict[int, bytes]

    def head_key(self) -> bytes:
        return self.source.table.records.head_key(self.version)


def build_hits(
    matches: list[int],
    sources: Sequence[Searched],
    ranking: Ranking,
    request: SearchRequest,
    finder: Finder,
    link: Linker,
) -> dict[int, Hit]:
    """By match. One whose table was dropped during the search is left out."""
    finder.load(matches)
    shown = _locate(matches, sources, ranking, finder) if matches else []
    stored = _read(shown)
    points = ranking.points()[:, matches].T.tolist()
    hits = {}
    for each, scoring in zip(shown, points, strict=True):
        values = stored[each.source.table.records.reader]
        if encoded := values[each.head_key()]:
            pieces = {number: values[key] for number, key in each.piece_keys.items()}
            hit = hits[each.match] = _hit(each, decode_head(encoded), pieces, request, link)
            hit.scoring = dict(zip(ranking.signals, scoring, strict=True))
            hit.score = sum(scoring)
    return hits


def _locate(
    matches: list[int], sources: Sequence[Searched], ranking: Ranking, finder: Finder
) -> list[_Shown]:
    fields = [[source.title, source.body] for source in sources]
    request = PassageRequest(matches, fields, passages.CORE, passages.TITLE_LENGTH)
    shown = []
    for match, (title, body) in zip(matches, finder.passages(request), strict=True):
        source, version = sources[ranking.sources[match]], ranking.versions[match]
        keys = {}
        if body and source.body:
            key, root = source.table.records.piece_key, root_of(source.body)
            keys = {number: key(version, root, number) for number in passages.pieces_around(body)}
        shown.append(_Shown(match, source, version, title, body, keys))
    return shown


def _read(shown: list[_Shown]) -> dict[Reader, dict[bytes, bytes | None]]:
    """All tables share one reader; each script has its own."""
    keys: dict[Reader, list[bytes]] = {}
    for each in shown:
        wanted = keys.setdefault(each.source.table.records.reader, [])
        wanted += (each.head_key(), *each.piece_keys.values())
    return {reader: dict(zip(it, reader.get(it), strict=True)) for reader, it in keys.items()}


def _hit(
    shown: _Shown, head: Head, pieces: dict[int, bytes | None], request: SearchRequest, link: Linker
) -> Hit:
    source, in_title = shown.source, shown.in_title
    start = in_title.start if in_title else None
    value = passages.value_at(head, source.title, source.schema, start, source.title_sids)
    title = passages.opening(value, passages.TITLE_LENGTH, in_title)
    body = _body(shown, head, pieces)
    first_mark = body.offset + body.marks[0][0] if body.marks else None
    hit = Hit(
        table=source.table.name,
        id=head.id,
        score=0,
        title=title.text,
        title_positions=title.marks,
        body=body.text,
        body_offset=body.offset,
        body_positions=body.marks,
        body_sid=body.sid,
        scoring={},
        link=link(source.table.name, head, source.body, first_mark),
    )
    if request.html:
        hit.title_html, hit.body_html = title.html(), body.html()
    if request.select is not None:
        hit.record = _selected(shown, head, request.select)
    return hit


def _body(shown: _Shown, head: Head, pieces: dict[int, bytes | None]) -> Excerpt:
    source, passage = shown.source, shown.in_body
    schema = source.schema
    if passage and (value := passages.value_at(head, source.body, schema, passage.start)):
        return passages.around(value, passage, pieces)
    summary = schema.declaration.summary if source.body == schema.body else None
    value = passages.value_at(head, summary, schema, None)
    if not value or not value.value:
        value = passages.value_at(head, source.body, schema, None, source.body_sids)
    return passages.opening(value, passages.LENGTH)


def _selected(shown: _Shown, head: Head, names: list[str]) -> Record:
    record = shown.source.table.records.whole(shown.version, head, map(root_of, names))
    return select({"Id": head.id, "Stamp": head.stamp} | record, names)
