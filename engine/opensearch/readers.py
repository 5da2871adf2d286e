"""A record's readers as terms, and a person as a query. `runtime.access_lists` has the rules.

An access list is decided by its first entry that names the person. So its entries are cut into
runs that allow and deny in turn, and a term is a list's place, a run's place and a principal.
"""

import logging
from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest

from conf.validation import shown
from engine.model.changes import Change
from engine.opensearch.connection import Json
from engine.opensearch.layout import READERS, exact_term
from engine.opensearch.queries import all_of, any_of, any_value, none_of
from runtime.access_lists import EVERYONE, SIGNED_IN, AccessList

# A person's query grows with both, so one odd file must not be able to set them.
MOST_LISTS = 16
MOST_RUNS = 9
_HAS_READERS = "*"
_BY_LISTS_ALONE = "lists"
_PAST_LIMITS = (
    "Some who may read %s will not find it. On OpenSearch a record may have %d different access "
    "lists, each with %d runs of entries that allow or deny."
)
log = logging.getLogger("findwell")


def _runs(change: Change) -> list[list[list[str]]]:
    """For each different list, the principals of each run, of which the first allows."""
    lists = []
    for text in dict.fromkeys(change.acls or ()):
        entries = AccessList.parse(f"\t{text}").entries if text else ()
        runs: list[list[str]] = [] if entries and entries[0].allows else [[]]
        for _, run in groupby(entries, key=lambda entry: entry.allows):
            runs.append([name for entry in run for name in entry.principals])
        lists.append(runs)
    return lists


def terms_of(change: Change) -> list[str]:
    """What is past the limits is left out, which admits nobody more."""
    lists = _runs(change)
    if len(lists) > MOST_LISTS or any(len(runs) > MOST_RUNS for runs in lists):
        log.warning(_PAST_LIMITS, shown(change.id), MOST_LISTS, MOST_RUNS)
    if len(lists) > MOST_LISTS:
        return [_HAS_READERS]
    names = [_BY_LISTS_ALONE] if change.readers is None else change.readers
    terms = [_HAS_READERS, *names, *map(str, range(len(lists)))]
    for place, runs in enumerate(lists):
        kept = enumerate(runs[:MOST_RUNS])
        terms += [f"{place}.{run} {name}" for run, names in kept for name in names]
    return list(map(exact_term, terms))


def most_runs(known: Sequence[int], changes: Iterable[Change]) -> tuple[int, ...]:
    """For each place, the most runs that a list there has had, now that these are written."""
    most = tuple(known)
    for lists in (_runs(change) for change in changes if change.acls):
        lengths = (min(len(runs), MOST_RUNS) for runs in lists[:MOST_LISTS])
        most = tuple(map(max, zip_longest(most, lengths, fillvalue=0)))
    return most


def readable(principals: Sequence[str], runs: Sequence[int]) -> Json:
    """`runs` are the table's `most_runs`. A record with more lists than those is for nobody."""
    names = [it for it in principals if it.startswith((EVERYONE, SIGNED_IN, "user:", "group:"))]
    is_named = any_of([none_of(_has([_HAS_READERS])), _has([*names, _BY_LISTS_ALONE])])
    runs = runs if SIGNED_IN in principals else ()
    passed = [
        any_of([none_of(_has([str(place)])), _passing(principals, place, count)])
        for place, count in enumerate(runs)
    ]
    return all_of(is_named, *passed, none_of(_has([str(len(runs))])))


def _passing(principals: Sequence[str], place: int, count: int) -> Json:
    passing: Json | None = None
    for run in reversed(range(count)):
        is_in = _has(f"{place}.{run} {name}" for name in principals)
        if run % 2 == 0:
            passing = any_of([is_in, passing]) if passing else is_in
        elif passing:
            passing = all_of(none_of(is_in), passing)
    return passing or any_of([])


def _has(terms: Iterable[str]) -> Json:
    return any_value(READERS, list(map(exact_term, terms)))
