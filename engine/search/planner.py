"""Resolves a request into the sources, the phrase, the page and the plan of a search."""

from collections.abc import Mapping, Sequence
from functools import partial

from conf.settings import Settings
from conf.tenants import DEFAULT_TENANT
from conf.validation import advice, shown
from engine.model.engine import SearchScope
from engine.search import columns, facets, punctuation
from engine.search.filters import FilterReader, all_of
from engine.search.guards import guard_of
from engine.search.phrase import Phrase, parse
from engine.search.phrase_filters import PhraseFilterReader
from engine.search.plan import NARROW_PAST, WINDOW, Page, Plan, SourcePlan
from engine.search.rankers import Rankers, first_pass_weights
from engine.search.scripts import ScriptTable
from engine.search.shown_fields import marked_fields
from engine.search.sources import Searchable, SearchedTable, resolve
from engine.search.steering import synonyms_in
from engine.search.synonyms import Synonyms
from findwell import FindwellError, ScriptSource, SearchRequest
from runtime.plugins import load_plugins


class Planner:
    """Knows the limits, synonyms and script sources of the settings. It asks no index."""

    def __init__(self, settings: Settings, rankers: Rankers) -> None:
        self._rankers = rankers
        self._built_in = frozenset(rankers.built_in)
        self._limits = settings.limits
        self._synonyms = Synonyms(settings.search.synonyms)
        self._scripts: dict[str, ScriptSource] = load_plugins(
            settings, "findwell.sources", settings.plugins.sources
        )

    def sources(
        self, request: SearchRequest, tables: Mapping[str, Searchable], scope: SearchScope
    ) -> list[SearchedTable]:
        if len(request.phrase) > self._limits.phrase_characters:
            limit = f"{self._limits.phrase_characters:,} characters"
            message = f"A phrase may have {limit} (the setting limits.phrase_characters)."
            raise FindwellError("phrase_too_long", message, "Phrase")
        run: dict[str, ScriptTable] = {}

        def run_script(name: str, path: str) -> ScriptTable:
            scripts = self._scripts if scope.tenant == DEFAULT_TENANT else ()
            known = [each for each in scripts if scope.allows(each)]
            if name not in known:
                message = f"There is no script {shown(name)}. {advice(name, known)}"
                raise FindwellError("unknown_script", message, path, 404)
            if name not in run:
                run[name] = ScriptTable(name, self._scripts[name], request, self._limits)
            return run[name]

        return resolve(request.sources, tables, run_script)

    def parse(self, request: SearchRequest, sources: Sequence[SearchedTable]) -> Phrase:
        fields: dict[str, str] = {}
        text, filters = request.phrase, _phrase_filters(request, sources)
        if ":" in text and not request.literal:
            text = filters.joined(text)
            names = [field.name for source in sources for field in source.fields]
            fields = {name.lower(): name for name in names} | {name: name for name in names}
        has_synonyms = self._synonyms or have_rules(sources)
        phrase = parse(
            text,
            fields=fields,
            is_filter=filters.is_filter,
            synonyms=partial(synonyms_in, sources, self._synonyms) if has_synonyms else None,
            literal=request.literal,
            match_all=request.match == "all",
        )
        phrase.notice = filters.notice
        return phrase

    def page(self, request: SearchRequest, shares: dict[str, float], *, mixes_here: bool) -> Page:
        start, end = request.offset, request.offset + _page_length(request)
        weights = (0, 0) if request.sort else first_pass_weights(shares)
        if mixes_here:
            # Under Collapse the window holds several matches of a group, of which one stays.
            start, end = 0, end + WINDOW if request.collapse else max(WINDOW, end)
            shares = dict.fromkeys(self._rankers.measured(shares), 1)
        elif not shares.keys() <= self._built_in:
            shares = {name: share for name, share in shares.items() if name in self._built_in}
        reorder = not (mixes_here or request.sort)
        page = Page(start, end, shares, self._rankers.half_life, reorder, request.explain, *weights)
        if request.passages:
            page.passages, page.passage_length = request.passages, request.passage_length
        return page

    def plan(
        self,
        request: SearchRequest,
        phrase: Phrase,
        sources: Sequence[SearchedTable],
        scope: SearchScope,
        page: Page,
    ) -> Plan:
        schemas = [source.schema for source in sources]
        if request.select:
            columns.check_selected(request.select, schemas)
        named = {clause.field for clause in phrase.clauses}
        filter_reader = _phrase_filters(request, sources)
        planned = []
        for source in sources:
            schema = source.schema
            typed = filter_reader.filter(phrase.filters, source) if phrase.filters else None
            asked = None
            if request.filter:
                marked = facets.independent_fields(request)
                asked = FilterReader(schema, schemas).read(request.filter, marked=marked)
            guard = guard_of(scope, source.table.name, schema)
            fields = [it for it in source.fields if not it.by_name_only or it.name in named]
            if schema.searched_numbers and not any(it.fields for it in request.sources or ()):
                fields += punctuation.number_fields(phrase.clauses, schema.searched_numbers)
            test = all_of([asked, typed])
            planned.append(
                SourcePlan(
                    fields,
                    test,
                    guard,
                    schema.rank,
                    schema.date,
                    source.title,
                    source.body,
                    source.headings,
                )
            )
            planned[-1].table = source.table.name
            planned[-1].rank_scale = schema.declaration.rank_scale
            if request.shown:
                planned[-1].marked = marked_fields(source, fields)
        if folds := request.fold and not request.collapse:
            for each, schema in zip(planned, schemas, strict=True):
                each.identifying = columns.identifying_columns(schema)
        return Plan(
            sources=planned,
            clauses=phrase.clauses,
            sequence=phrase.sequence,
            wholes=phrase.wholes,
            count=max(WINDOW, page.end) if request.limit or folds else 0,
            page=page,
            facets=facets.plan_facets(request, schemas),
            sort=columns.sort_columns(request.sort, schemas),
            collapse=columns.collapse_column(request.collapse, schemas),
            fold=folds,
            exact_total=request.exact_total,
            seconds=self._limits.search_seconds,
        )


def have_rules(sources: Sequence[SearchedTable]) -> bool:
    return any(source.table.rules.by_id for source in sources)


def _phrase_filters(request: SearchRequest, sources: Sequence[SearchedTable]) -> PhraseFilterReader:
    return PhraseFilterReader(
        sources, has_numbers=not any(it.fields for it in request.sources or ())
    )


def _page_length(request: SearchRequest) -> int:
    if request.offset + request.limit > NARROW_PAST:
        message = f"Offset and Limit together may be {NARROW_PAST:,}, and they are"
        raise FindwellError(
            "page_too_deep",
            f"{message} {request.offset + request.limit:,}. Lower Limit, or narrow the search.",
            "Offset",
        )
    return request.limit
