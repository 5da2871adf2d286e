"""A ranker and a script source. To try them, put this in findwell.toml at the project's top:

[plugins]
path = ["examples"]
rankers = { InStock = "search_plugins.in_stock" }
sources = { Statuses = "search_plugins.http_statuses" }

[ranking]
InStock = 30
"""

from collections.abc import Iterator
from http import HTTPStatus

from findwell import Record, SearchRequest, Window


def in_stock(window: Window) -> list[float]:
    """Lifts the products that can be bought today."""
    return [float(bool(candidate.record.get("Stock"))) for candidate in window.candidates]


def http_statuses(request: SearchRequest) -> Iterator[Record]:
    """Yields every HTTP status; Findwell does the matching. A large source would use the phrase."""
    for status in HTTPStatus:
        yield {
            "Id": status.value,
            "Title": f"{status.value} {status.phrase}",
            "Text": status.description,
        }
