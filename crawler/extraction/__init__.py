"""Turns a fetched page into the fields of its record, its links and its wishes to crawlers.

`pages` runs the steps. `nesting` bounds the markup's depth, and Lexbor parses it as a browser
would. `links` and `metadata` read the whole tree. Then `boilerplate` cuts menus, footers and
notices out of it, and `text` flattens the rest, noting where each heading with an anchor falls.

This runs once for every page of a crawl, so the steps ask Lexbor for the few nodes that they need
and never walk the tree in Python. Nothing here knows Scrapy, the network or the crawl state.
"""

from crawler.extraction.document import Document, Link
from crawler.extraction.pages import extract_html, extract_links, extract_plain

__all__ = ["Document", "Link", "extract_html", "extract_links", "extract_plain"]
