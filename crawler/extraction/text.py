"""Flattens a tree into lines of text, and notes where its anchored headings fall."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborNode

HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCK_TAGS = HEADING_TAGS | frozenset(
    """address article aside blockquote br button caption center dd details div dl dt fieldset
    figcaption figure footer form header hr label legend li main nav ol option p pre section summary
    table td th ul""".split()  # noqa: SIM905
)
_BLOCKS = ",".join(sorted(BLOCK_TAGS))
_HEADINGS = ",".join([*sorted(HEADING_TAGS), "dt"])
# The parser lets no NUL through, so a page cannot forge these marks.
_BREAK = "\0b"
_ANCHOR = "\0a"
_INVISIBLE = "\u00ad\u200b\ufeff"
_WORD = re.compile(r"[^\W_]")
_ANCHOR_SEARCH_STEPS = 5
_MAX_ANCHOR_CHARACTERS = 500


class Text(NamedTuple):
    content: str
    headings: list[str]
    """Each is "OFFSET FRAGMENT": where the heading starts in `content`, and its URL fragment."""


def one_line(text: str) -> str:
    """The text with single spaces, and without the invisible hints that split a word."""
    if not text.isascii():
        for character in _INVISIBLE:
            text = text.replace(character, "")
    return " ".join(text.split())


def line_of(node: LexborNode) -> str:
    """One element's text on one line, before or after `mark_structure`."""
    _mark_blocks(node)
    return one_line(" ".join(line for _, lines in _sections(node.text()) for line in lines))


def mark_structure(root: LexborNode) -> None:
    """Write the headings' anchors and the blocks' edges into the tree, for `flatten` to read."""
    for heading in root.css(_HEADINGS):
        anchor = _anchor(heading)
        for link in heading.css("a[href*='#']"):
            if _is_permalink(link):
                anchor = anchor or unquote(link.attrs.sget("href").partition("#")[2])
                link.decompose()
        if anchor and len(anchor) <= _MAX_ANCHOR_CHARACTERS:
            fragment = quote(anchor, safe="!$&'()*+,;=:@/?")
            (heading.first_child or heading).insert_before(_ANCHOR + fragment + _BREAK)
    _mark_blocks(root)


def flatten(roots: list[LexborNode]) -> Text:
    """The text of marked elements, one line to a block."""
    pieces: list[str] = []
    headings: list[str] = []
    offset = 0
    for fragment, lines in _sections(_BREAK.join(root.text() for root in roots)):
        if piece := "\n".join(lines):
            if fragment:
                headings.append(f"{offset} {fragment}")
            pieces.append(piece)
            offset += len(piece) + 1
    return Text("\n".join(pieces), headings)


def _sections(marked: str) -> list[tuple[str, list[str]]]:
    """Each anchor with the lines that follow it. The first has no anchor."""
    sections = []
    for section in (_BREAK + one_line(marked)).split(_ANCHOR):
        fragment, *blocks = section.split(_BREAK)
        sections.append((fragment, list(filter(None, map(str.strip, blocks)))))
    return sections


def _mark_blocks(root: LexborNode) -> None:
    for block in root.css(_BLOCKS):
        block.insert_before(_BREAK)
        block.insert_after(_BREAK)


def _is_permalink(link: LexborNode) -> bool:
    label = link.text().strip()
    return (len(label) <= 2 and not _WORD.search(label)) or label.lower() == "permalink"


def _anchor(heading: LexborNode) -> str | None:
    """The heading's own anchor, or one inside it, just before it, or on the section it opens."""
    if own := heading.id:
        return own
    if inner := heading.css_first("a[name],a[id],span[id]"):
        return _name(inner)
    node = heading
    for _ in range(_ANCHOR_SEARCH_STEPS):
        marker = None
        before = node.prev
        while before and _is_blank(before):
            marker = marker or (_name(before) if before.is_element_node else None)
            before = before.prev
        parent = node.parent
        if before or not parent or parent.tag in ("body", "main"):
            return marker
        if name := _name(parent) or marker:
            return name
        node = parent
    return None


def _name(element: LexborNode) -> str | None:
    return element.id or (element.attrs.get("name") if element.tag == "a" else None)


def _is_blank(node: LexborNode) -> bool:
    if node.is_element_node:
        return node.tag in ("a", "span") and not node.text().strip()
    return not (node.text_content or "").strip()
