"""Guesses from an element's tag, role, class and id whether it is part of the site's frame."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """What the markup suggests, from the weakest suspicion to the strongest."""

    NONE = 0
    SIDE = 1
    """Beside the text: a box that may hold links, or may hold prose."""
    WIDGET = 2
    """Named after a control or a notice, perhaps only because that is its subject."""
    FRAME = 3
    """Says outright that it is a menu, a footer or a notice."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FRAME_ROLES = _words("navigation contentinfo search menu menubar toolbar alertdialog")
_SIDE_ROLES = _words("complementary banner dialog")
_SIDE_TAGS = _words("aside header footer form dialog")
_FRAME_WORDS = _words(
    """nav navbar navigation navi navheader navfooter docnav topnav subnav sidenav mainnav mainmenu
    submenu topmenu menubar breadcrumb breadcrumbs footer colophon pagination pager skiplinks"""
)
_CONSENT_WORDS = _words("cookie cookies consent gdpr")
_CONSENT_TOOLS = re.compile(
    r"onetrust|cookiebot|didomi|usercentrics|cc-window|cookie-?(?:banner|consent|notice|law|bar)",
    re.IGNORECASE,
)
# With these beside it, a word still names the element itself, as in "site-footer".
_PLACING_WORDS = _words(
    """site page main global primary secondary top bottom left right mobile desktop bar wrap wrapper
    container inner outer area block box links list js"""
)
_NOTICE_WORDS = _words("banner notice bar popup modal dialog overlay message warning notification")
_WIDGET_WORDS = (
    _FRAME_WORDS
    | _CONSENT_WORDS
    | _words(
        """share sharing sharedaddy social newsletter subscribe subscription signup login ad ads
        advert advertisement advertising sponsor promo respond copyright toolbar skip tags tagcloud
        popup paywall cta noprint nocontent"""
    )
)
_SIDE_WORDS = _words(
    """sidebar aside side menu widget widgets related recommended recommendations popular trending
    teaser teasers header masthead banner meta categories archive archives more next prev previous
    search comments modal rail"""
)
# These describe the layout around an element, or a post's topics: "has-sidebar", "tag-cookies".
_MODIFIER = re.compile(r"(?:has|with|without|no|is|tag|category|language|highlight)[-_]")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAMES = 300


def hint(tag: str, role: str | None, classes: str | None, identifier: str | None) -> Hint:
    if tag == "nav" or role in _FRAME_ROLES:
        return Hint.FRAME
    found = Hint.SIDE if tag in _SIDE_TAGS or role in _SIDE_ROLES else Hint.NONE
    if classes:
        found = max(found, _hint_of_names(classes[:_LONGEST_NAMES]))
    # A section's id is made from its heading, so it tells the subject and not the purpose.
    if identifier and tag != "section" and not (classes or "").startswith(("sect", "refsect")):
        found = max(found, _hint_of_names(identifier[:_LONGEST_NAMES]))
    return found


@lru_cache(maxsize=4096)
def _hint_of_names(names: str) -> Hint:
    own = (name for name in names.split() if not _MODIFIER.match(name))
    return max(map(_hint_of_name, own), default=Hint.NONE)


def _hint_of_name(name: str) -> Hint:
    words = {word.lower() for word in _WORD.findall(name)}
    if words & _FRAME_WORDS and words <= _FRAME_WORDS | _PLACING_WORDS | {"menu"}:
        return Hint.FRAME
    if (words & _CONSENT_WORDS and words & _NOTICE_WORDS) or _CONSENT_TOOLS.search(name):
        return Hint.FRAME
    if words & _WIDGET_WORDS:
        return Hint.WIDGET
    return Hint.SIDE if words & _SIDE_WORDS else Hint.NONE
