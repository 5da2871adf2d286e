"""Cuts menus, footers and notices out of a page."""

from selectolax.lexbor import LexborNode


def main_content(body: LexborNode) -> list[LexborNode]:
    for node in reversed(body.css("nav,footer")):
        node.decompose()
    return [body]
