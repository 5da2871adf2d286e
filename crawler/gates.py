"""Recognises login and maintenance pages, which a site shows in place of its real ones."""

import re
from typing import Any

from crawler import urls

_GATE_URL = re.compile(
    r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?[io]n|maintenance|unavailable|anmeld|wartung)"
    r"|[/.](?:sso|saml2?|adfs|oauth2?|auth|authorize|offline|503)(?:[/.]|$)",
    re.IGNORECASE,
)
_GATE_WORDS = re.compile(
    r"\b(?:log ?[io]n|sign ?[io]n|maintenance|unavailable|be (?:right )?back|back soon"
    r"|anmeld\w+|wartung\w*)\b",
    re.IGNORECASE,
)
_GATE_CHARACTERS = 600


def leads_to_gate(url: str, target: str) -> bool:
    """Whether a redirect goes to a gate, from a page that is not itself named like one."""
    return bool(_GATE_URL.search(target.partition("?")[0])) and not _GATE_URL.search(url)


def reads_like_gate(url: str, fields: dict[str, Any]) -> bool:
    """Whether a page is short and headed like a gate, at an address that is not."""
    if len(fields.get("Text", "")) > _GATE_CHARACTERS or _GATE_URL.search(urls.path_of(url)):
        return False
    return bool(_gate_words(fields))


def with_gate_words(digest: str, fields: dict[str, Any]) -> str:
    """The digest that the state keeps also says which words of a gate headed the page."""
    return " ".join([digest, *_gate_words(fields)])


def is_headed_anew(old_digest: str | None, digest: str | None) -> bool:
    """A page that was always about maintenance or logging in is no gate, and may be edited."""
    return not set((digest or "").split()[1:]) <= set((old_digest or "").split())


def _gate_words(fields: dict[str, Any]) -> list[str]:
    heading = f"{fields.get('Title', fields.get('Text', '')[:80])} {fields.get('H1', '')}"
    return sorted(set(_GATE_WORDS.findall(heading.lower())))
