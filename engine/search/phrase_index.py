"""Finds known phrases in a typed one, whatever their case, accents and endings."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from engine.search.query_words import query_words

Value = TypeVar("Value")
Stems = tuple[str, ...]


def stems_of(tokens: Sequence[str], language: str) -> list[Stems]:
    """For each text without spaces, one for each of its words. Signs alone stand for themselves."""
    analysed = query_words([(token, language) for token in tokens])
    return [
        tuple(word.stems[0] if word.stems else word.title for word in words)
        or tuple(token.strip(",.;:!?").split())
        for token, words in zip(tokens, analysed, strict=True)
    ]


class PhraseIndex(Generic[Value]):
    """Phrases of one language, as a trie, so that a look-up costs the same among any number."""

    def __init__(self, entries: Sequence[tuple[str, Value]], language: str) -> None:
        tokens = list({token for phrase, _ in entries for token in phrase.split()})
        stems = dict(zip(tokens, stems_of(tokens, language), strict=True))
        self._values: dict[Stems, list[Value]] = {}
        for phrase, value in entries:
            key = tuple(stem for token in phrase.split() for stem in stems[token])
            for length in range(1, len(key)):
                self._values.setdefault(key[:length], [])
            self._values.setdefault(key, []).append(value)

    def get(self, key: Stems) -> Sequence[Value]:
        return self._values.get(key, ())

    def runs(self, typed: Sequence[Stems]) -> Iterator[tuple[int, int, list[Value]]]:
        """Where each known phrase starts and ends among the typed parts, and its values."""
        for start in range(len(typed)):
            key: Stems = ()
            for end in range(start, len(typed)):
                key += typed[end]
                if not typed[end] or key not in self._values:
                    break
                if values := self._values[key]:
                    yield start, end + 1, values
