"""Bounds how deeply a page nests, since HTML's parsing rules take quadratic time in the depth."""

import re
from collections import defaultdict

from crawler.extraction.text import BLOCK_TAGS

MAX_DEPTH = 512
# With fewer tags than this, even the worst nesting is parsed in a fraction of a second.
_FEW_TAGS = 6_000
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+>")
# Elements that are empty, hold raw text, or end by themselves when the next of their kind starts.
_NEVER_NESTED = frozenset(
    """area base br col embed frame hr img input link meta param source track wbr script style
    textarea title a p li dt dd tr td th tbody thead tfoot option html head body""".split()  # noqa: SIM905
)


def limit_nesting(html: str) -> str:
    """The markup without the tags that lie deeper than `MAX_DEPTH`. Their text stays."""
    if html.count("<") < _FEW_TAGS:
        return html
    kept: defaultdict[str, int] = defaultdict(int)
    removed: defaultdict[str, int] = defaultdict(int)
    depth = 0

    def keep_or_remove(tag: re.Match[str]) -> str:
        nonlocal depth
        whole, closes, name = tag[0], tag[1], tag[2].lower()
        if name in _NEVER_NESTED:
            return whole
        step = -1 if closes else 1
        if removed[name] if closes else depth >= MAX_DEPTH:
            removed[name] += step
            return "<br>" if name in BLOCK_TAGS else ""
        if kept[name] + step >= 0:
            kept[name] += step
            depth += step
        return whole

    return _TAG.sub(keep_or_remove, html)
