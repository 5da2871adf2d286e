"""What the searched tables' rules do to one search: to its phrase, its plan and its scores."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from engine.search.filters import FilterReader, all_of
from engine.search.matches import Match, Steered
from engine.search.phrase import Phrase
from engine.search.phrase_index import Stems, stems_of
from engine.search.plan import Boost, Filter, Plan
from engine.search.sources import SearchedTable
from engine.search.synonyms import SynonymRun, Synonyms
from findwell import ExplainPart, FindwellError, Hit, Rule

MOST_PINS = 100
"""In one table and search, as in Pins.java."""
PIN, BOOST = "Pin", "Boost"


def _languages(source: SearchedTable) -> set[str]:
    """The declared one, and that of most records: a crawled site need not be in English."""
    return {source.schema.language, *source.languages[:1]}


def synonyms_in(
    sources: Sequence[SearchedTable], configured: Synonyms, tokens: Sequence[str]
) -> Iterator[SynonymRun]:
    """Those of the settings, which hold in every table, and each table's own."""
    typed: dict[str, list[Stems]] = {}
    for source in sources:
        for synonyms in filter(None, (configured, source.table.rules.synonyms)):
            for language in _languages(source):
                if language not in typed:
                    typed[language] = stems_of(tokens, language)
                yield from synonyms.find(typed[language], language, source.table.name)


def rules_for(phrase: Phrase | None, source: SearchedTable) -> list[Rule]:
    """Those that pin, hide or boost. Rules for a whole phrase come first, and then by id."""
    rules = source.table.rules
    found = list(rules.standing)
    if rules.by_phrase and phrase:
        tokens = " ".join(phrase.wholes).split()
        is_all = not any(phrase.clauses[number].field for number in phrase.sequence)
        for language in _languages(source):
            found += rules.matching(stems_of(tokens, language), language, is_all=is_all)
    return sorted({it.id: it for it in found}.values(), key=lambda it: (it.match != "whole", it.id))


def hiding(rules: Sequence[Rule]) -> Filter | None:
    ids = [str(id) for rule in rules for id in rule.hide]
    return Filter("none", parts=[Filter("ids", values=ids)]) if ids else None


def hides_for(phrase: Phrase, sources: Sequence[SearchedTable]) -> bool:
    """Whether a rule for these very words hides records, which may be all that they find."""
    return any(it.hide and it.phrase for source in sources for it in rules_for(phrase, source))


class Steering:
    """The pins, hides and boosts of one search."""

    def __init__(self, phrase: Phrase, sources: Sequence[SearchedTable]) -> None:
        self.rules = [rules_for(phrase, source) for source in sources]
        self._boosts = [
            list(_boosts(rules, source)) for rules, source in zip(self.rules, sources, strict=True)
        ]
        self._steered: dict[tuple[int, int], Steered] = {}

    def add_to(self, plan: Plan) -> None:
        for source, rules, boosts in zip(plan.sources, self.rules, self._boosts, strict=False):
            pins = dict.fromkeys(str(id) for rule in rules for id in rule.pin)
            source.pins = list(pins)[:MOST_PINS] or None
            source.boosts = [boost for _, boost in boosts] or None
            source.filter = all_of([source.filter, hiding(rules)])

    def own_pins(self) -> list[list[str]]:
        """In each table, the ids that are pinned for just this phrase."""
        return [
            [str(id) for it in each if it.phrase and it.match == "whole" for id in it.pin]
            for each in self.rules
        ]

    def note(self, steered: Sequence[Steered]) -> None:
        """Takes what the retriever found the rules to apply to."""
        self._steered = {(it.source, it.version): it for it in steered}

    def score(self, match: Match, points: float) -> float:
        """What to order a match by, to which the rankers gave these points."""
        if not (steered := self._steered.get((match.source, match.version))):
            return points
        boosts = self._boosts[match.source]
        boost = math.prod(boosts[number][1].factor for number in steered.boosts)
        return math.inf if steered.pinned else points * boost

    def account(self, matches: Sequence[Match], hits: Sequence[Hit | None], offset: int) -> None:
        """Adds the rules' points to each hit's score, and to its explanation if it has one."""
        for place, (match, hit) in enumerate(zip(matches, hits, strict=True), offset + 1):
            if hit and (steered := self._steered.get((match.source, match.version))):
                if steered.pinned:
                    self._pin(hit, match.source, place)
                for number in steered.boosts:
                    rule, boost = self._boosts[match.source][number]
                    _add(hit, BOOST, hit.score * (boost.factor - 1), rule)

    def _pin(self, hit: Hit, source: int, place: int) -> None:
        """Its score is above any other's, and tells nothing of pins that the key may not see."""
        highest = max(math.prod(max(1, it.factor) for _, it in each) for each in self._boosts)
        hit.pinned, hit.score, hit.scoring = True, 0, dict.fromkeys(hit.scoring, 0.0)
        hit.explain = None if hit.explain is None else []
        rule = next(rule for rule in self.rules[source] if hit.id in rule.pin)
        _add(hit, PIN, highest * (1 + 1 / place), rule)


def _boosts(rules: Sequence[Rule], source: SearchedTable) -> Iterator[tuple[Rule, Boost]]:
    for rule in rules:
        if rule.boost:
            with suppress(FindwellError):  # its field has been declared anew, and fits no longer
                yield rule, Boost(FilterReader(source.schema, ()).read(rule.filter), rule.boost)


def _add(hit: Hit, name: str, points: float, rule: Rule) -> None:
    hit.score += points
    hit.scoring[name] = hit.scoring.get(name, 0) + points
    if hit.explain is not None:
        hit.explain.append(ExplainPart(ranker=name, points=points, rule=rule.id))
        hit.explain.sort(key=lambda part: -part.points)
