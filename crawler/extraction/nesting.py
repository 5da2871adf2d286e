"""Bounds how deeply a page nests, since HTML's parsing rules take quadratic time in the depth."""

import re
from collections import defaultdict

from crawler.extraction.outline import BLOCK_TAGS

MAX_DEPTH = 512
# With fewer tags than this, even the worst nesting is parsed in a fraction of a second.
_FEW_TAGS = 6_000
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+>")
# Empty elements, those that hold raw text, and those that cannot lie inside their own kind.
_NEVER_NESTED = frozenset(
    """area base br col embed frame hr img input link meta param source track wbr script style
    textarea title a p tr td th tbody thead tfoot option html head body
    path rect circle ellipse line polyline polygon use stop""".split()  # noqa: SIM905
)
# These end by themselves when the next starts, unless it is an item of the other kind of list.
_LIST_ITEMS = {"li": "ul", "dt": "dl", "dd": "dl"}


def limit_nesting(html: str) -> str:
    """The markup without the tags that lie deeper than `MAX_DEPTH`. Their text stays."""
    if html.count("<") < _FEW_TAGS:
        return html
    kept: defaultdict[str, int] = defaultdict(int)
    removed: defaultdict[str, int] = defaultdict(int)
    depth = 0
    open_item_kind = None

    def keep_or_remove(tag: re.Match[str]) -> str:
        nonlocal depth, open_item_kind
        whole, closes, name = tag[0], tag[1], tag[2].lower()
        if name in _NEVER_NESTED:
            return whole
        if kind := _LIST_ITEMS.get(name):
            previous, open_item_kind = open_item_kind, None if closes else kind
            if closes or previous in (None, kind):
                return whole
        elif name in ("ul", "ol", "dl"):
            open_item_kind = None
        step = -1 if closes else 1
        if removed[name] if closes else depth >= MAX_DEPTH:
            removed[name] += step
            return "<br>" if name in BLOCK_TAGS else ""
        if kept[name] + step >= 0:
            kept[name] += step
            depth += step
        return whole

    return _TAG.sub(keep_or_remove, html)
