"""Reads the sections of a record's body from its `Headings`, for the index (see Outline.java)."""

import re
from collections.abc import Iterable
from typing import Literal
from urllib.parse import unquote

import msgspec

from conf.pages import HEADINGS, LISTING

_LONGEST_HEADING = 300
_IN_LISTING = -1
_HEADLINE_AMONG = 3
_ENTRY = re.compile(r"(\d{1,9}) (.{0,2000})", re.ASCII)
_PAGE = re.compile(r"page=([1-9]\d{0,8})", re.ASCII)
# Leaves out a heading's number, and what follows a name: its parameters, type or subtitle.
_NAME = re.compile(
    r"(?:(?:\w+ )?(?:\d+|[A-Z])\.[\d.]* |\d+(?:\.\d+)+ )?"
    r"(\S+?(?= ?\()|.+?(?=(?<! )\(| [-–—=|·] |\[\w+\]\Z|\Z))"
)
_SLUG = re.compile(r"/([\w-]+)(?:/index\.\w+|\.\w+|/)?\Z")
_QUALIFIED = re.compile(r"[\w.]+")
_CODE = re.compile(r"\S*(?:[_.]\w|[a-z][A-Z]|--\w)\S*")


class Section(msgspec.Struct, omit_defaults=True, gc=False):
    """A heading or a defined name with the text under it, or one page of a document."""

    kind: Literal["headline", "definition", "heading", "minor"]
    """How much its name says about the page. SectionScorer.java weighs it by this."""
    heading: str = ""
    anchor: str = ""
    name: str = ""
    """What it is searched by."""
    opening: int = 0
    """The offset at which its text starts, below the heading unless nothing follows that."""


class Outline(msgspec.Struct, gc=False):
    """The text from each of the `starts` on belongs to the section of that number in `owners`."""

    field: str
    names: str
    """The field that the sections' names are searched as."""
    sections: list[Section]
    starts: list[int]
    owners: list[int]
    """-1 is a listing."""
    slug: str | None = None
    """The last name in the page's address, which names the page as its headline does."""

    def listed_share(self, length: int) -> float:
        """How much of a text of this length is listings."""
        runs = zip(self.starts, [*self.starts[1:], length], self.owners, strict=True)
        listed = sum(end - start for start, end, owner in runs if owner == _IN_LISTING)
        return listed / max(1, length)


def page_number(anchor: str) -> int | None:
    found = _PAGE.fullmatch(anchor)
    return int(found[1]) if found else None


def outline_of(field: str, text: str, title: str, url: str, entries: Iterable[object]) -> Outline:
    """A posted record may hold anything, so an entry that makes no sense is passed over."""
    sections, starts, owners = [Section("minor")], [0], [0]
    by_start = {"0": 0}
    anchors: set[str] = set()
    for entry in entries:
        parts = _ENTRY.fullmatch(entry) if isinstance(entry, str) else None
        if not parts or not starts[-1] <= (start := int(parts[1])) < len(text):
            continue
        if start == starts[-1]:
            del starts[-1], owners[-1]
        fragment = parts[2]
        if fragment.startswith(LISTING):
            owner = by_start.get(fragment.removeprefix(LISTING), _IN_LISTING)
        else:
            owner = by_start[parts[1]] = len(sections)
            is_shared = bool(fragment) and fragment in anchors
            sections.append(_section(text, start, fragment, is_shared=is_shared))
            anchors.add(fragment)
        starts.append(start)
        owners.append(owner)
    # A page that is all listing, as a tag's is, has no name of its own.
    if owners == [_IN_LISTING]:
        return Outline(field, HEADINGS, sections, starts, owners)
    _mark_headline(sections, title[:_LONGEST_HEADING])
    return Outline(field, HEADINGS, sections, starts, owners, _slug(url))


def _slug(url: str) -> str | None:
    found = _SLUG.search(url[-_LONGEST_HEADING:])
    return found and found[1].replace("-", " ")


def _section(text: str, start: int, anchor: str, *, is_shared: bool) -> Section:
    """`is_shared` says that the anchor is that of the section around it."""
    heading, newline, _ = text[start : start + _LONGEST_HEADING].partition("\n")
    is_line = newline or len(heading) < _LONGEST_HEADING
    if not is_line or not (found := _NAME.match(heading)) or page_number(anchor):
        return Section("minor", anchor=anchor, opening=start)
    name = _qualified(found[1], anchor)
    below = start + len(heading) + 1
    section = Section("minor", heading, anchor, name, below if below < len(text) else start)
    if heading.startswith(("(", " ("), found.end(1)) or _CODE.fullmatch(name):
        section.kind = "heading" if is_shared else "definition"
    elif not is_shared:
        section.kind = "heading"
    return section


def _qualified(name: str, anchor: str) -> str:
    """`class Counter` at `#collections.Counter` is named as its anchor, which says more."""
    dotted = _QUALIFIED.match(unquote(anchor))
    last_word = name.rpartition(" ")[2].lstrip("@")
    is_same = dotted and f".{dotted[0]}".endswith(f".{last_word}")
    return dotted[0] if dotted and is_same and (name == last_word or name[0].islower()) else name


def _mark_headline(sections: list[Section], title: str) -> None:
    """An early heading that the title repeats; without one, the title names the text's start."""
    early = [it for it in sections[: _HEADLINE_AMONG + 1] if it.name and it.name in title]
    headline = max(early, key=lambda it: len(it.name), default=sections[0])
    headline.kind = "headline"
    if not early and (found := _NAME.match(title)):
        headline.name = found[1]
