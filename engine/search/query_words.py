"""Typed texts as the index analyses them (see QueryWord.java)."""

from collections.abc import Iterable

import msgspec

from engine.lucene import jvm


class QueryWord(msgspec.Struct, gc=False):
    """One position of an analysed text."""

    title: str
    stems: list[str]
    """A stop word has none."""


class _Text(msgspec.Struct, gc=False):
    """A text to analyse."""

    text: str
    language: str
    catenated: bool


_decode = msgspec.json.Decoder(list[list[QueryWord]]).decode


def query_words(
    texts: Iterable[tuple[str, str]], *, catenated: bool = False
) -> list[list[QueryWord]]:
    """For each text with its language. `catenated` gives what it is without its punctuation."""
    asked = [_Text(text, language, catenated) for text, language in texts]
    return _decode(jvm.query_words(asked)) if asked else []
