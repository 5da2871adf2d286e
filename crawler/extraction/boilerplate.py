"""Cuts menus, footers and notices out of a page.

Nothing is picked out as "the article". Everything stays unless its markup hints that it is
furniture and what it holds agrees, because a lost paragraph is worse than a stray menu.
"""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extraction.furniture import Hint, hint

_CONTAINERS = "div,p,ul,ol,table,td,section,aside,nav,header,footer,form,dialog"
_MAIN = "main,[role=main]"
_SIGNS_OF_CONTENT = f"{_MAIN},[itemprop=articleBody],pre"
# Lengths count the characters that are not white space.
_SENTENCE = 80
_PARAGRAPH = 300
_LINK_HEAVY = 0.5
# Suspects inside suspects are measured again. Past this many readings of the page, the rest stay.
_MAX_READINGS = 20


class _Size(NamedTuple):
    prose: int
    linked: int

    @property
    def link_share(self) -> float:
        return self.linked / (self.prose + self.linked or 1)


def cut_boilerplate(body: LexborNode) -> None:
    page = _Page(body)
    for node in body.css(_CONTAINERS):
        attributes = node.attributes
        tag = node.tag or ""
        found = hint(tag, attributes.get("role"), attributes.get("class"), attributes.get("id"))
        # Cutting an element also detaches everything inside it.
        if found and node.parent and page.is_furniture(node, found):
            node.decompose()


class _Page:
    def __init__(self, body: LexborNode) -> None:
        self._body = body
        self._length = _length(body.text())
        self._left = self._length
        self._readings_left = _MAX_READINGS * (self._length + _PARAGRAPH)
        mains = (node for node in body.css(_MAIN)[:2] if _length(node.text()) > _SENTENCE)
        self._main = next(mains, None)

    def is_furniture(self, node: LexborNode, found: Hint) -> bool:
        if self._readings_left < 0:
            return False
        length = _length(node.text())
        self._readings_left -= length + 1
        if not length or length >= self._left or node.css_first(_SIGNS_OF_CONTENT):
            return False
        if cut := self._agrees(node, found, length):
            self._left -= length
        return cut

    def _agrees(self, node: LexborNode, found: Hint, length: int) -> bool:
        ancestors = _ancestors(node)
        in_main = self._main is not None and self._main.mem_id in ancestors
        in_text = in_main or not {"article", "blockquote", "figure"}.isdisjoint(ancestors.values())
        if node.tag == "footer" and not in_text:
            found = Hint.FRAME
        headline = node.css_first("h1")
        if found is Hint.FRAME and not headline and length < self._left / 2 and not in_text:
            return True
        linked = _length("".join(link.text() for link in node.css("a[href]")))
        size = _Size(length - linked, linked)
        if headline and (size.link_share < _LINK_HEAVY or in_text or size.prose > _PARAGRAPH):
            return False
        if found is Hint.FRAME:
            return not in_text or size.prose < _PARAGRAPH or size.link_share >= _LINK_HEAVY
        if size.prose > self._left / 3:
            return False
        if self._main and not in_text:
            return True
        if found is Hint.WIDGET and size.prose < _PARAGRAPH:
            return True
        return size.link_share >= _LINK_HEAVY


def _length(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


def _ancestors(node: LexborNode) -> dict[int, str | None]:
    found = {}
    parent = node.parent
    while parent:
        found[parent.mem_id] = parent.tag
        parent = parent.parent
    return found
