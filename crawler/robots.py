"""What a site's robots.txt says to one crawler (RFC 9309)."""

import re
from typing import Self

from protego import Protego

# The RFC asks that at least this much is read.
MAX_ROBOTS_BYTES = 500 * 1024
_FORBID_ALL = b"User-agent: *\nDisallow: /"
_BROWSER_PREFIX = re.compile(r"Mozilla/.*?\(compatible;\s*", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"[\w-]+")


class RobotsRules:
    """`delay` is the `Crawl-delay` in seconds, if any; `sitemaps` are spelled as in the file."""

    def __init__(self, parsed: Protego, agent: str) -> None:
        self._parsed = parsed
        self._token = _product_token(agent)
        self.delay: float | None = parsed.crawl_delay(self._token)
        self.sitemaps: list[str] = list(dict.fromkeys(parsed.sitemaps))

    @classmethod
    def parse(cls, body: bytes, agent: str, status: int = 200) -> Self:
        """Read the answer to a request for robots.txt, after any redirects.

        A missing file (4xx, or redirects without end) allows everything. A server that fails (5xx)
        or asks for a pause (429) forbids everything.
        """
        if status >= 500 or status == 429:
            body = _FORBID_ALL
        elif status >= 300:
            body = b""
        elif len(body) > MAX_ROBOTS_BYTES:
            # Half a line could be a wider rule than the whole one.
            body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in b"\r\n") + 1]
        return cls(Protego.parse(body.decode("utf-8-sig", "replace")), agent)

    def allows(self, url: str) -> bool:
        return self._parsed.can_fetch(url, self._token)


def _product_token(agent: str) -> str:
    """The crawler's name alone, so that a group cannot match some other word of the header."""
    token = _PRODUCT_TOKEN.search(_BROWSER_PREFIX.sub("", agent))
    return token[0] if token else ""
