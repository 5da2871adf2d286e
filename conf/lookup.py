"""The `[lookup]` settings, and the word lists for guessing domains."""

import ipaddress
from importlib import resources
from typing import Annotated

import msgspec

from conf.crawl import Count, Limit, Seconds, Span
from conf.validation import Section


class LookupSettings(Section, kw_only=True):
    """`defaults/lookup.toml` explains each."""

    seeds: list[str]
    delay: float | list[float]  # msgspec crashes on a union of a bounded number and a tuple
    allow_private: bool | list[str]
    domains: list[str]
    guess_domains: bool
    open: bool
    pages: Limit
    seconds: Span
    most_running: Limit
    keep_days: Annotated[float, msgspec.Meta(gt=0, le=36500)]
    workers: Annotated[int, msgspec.Meta(ge=0, le=16)]
    download_mb: Limit
    cache_hours: Annotated[float, msgspec.Meta(ge=0, le=87600)]
    cache_mb: Count
    board: bool
    post_characters: Annotated[int, msgspec.Meta(ge=100, le=50_000)]
    posts_per_minute: Limit
    reply_seconds: Seconds

    def __post_init__(self) -> None:
        if len(self.delays) != 2 or not 0 <= self.delays[0] <= self.delays[1] <= 86400:
            raise ValueError("Give delay as seconds up to 86400, or as a range such as [10, 30]")
        for network in self.allow_private if isinstance(self.allow_private, list) else ():
            try:
                ipaddress.ip_network(network, strict=False)
            except ValueError:
                advice = 'allow_private takes true, false or networks like "10.1.0.0/16"'
                raise ValueError(f"{advice}, not {network!r}") from None

    @property
    def delays(self) -> list[float]:
        return self.delay if isinstance(self.delay, list) else [self.delay, self.delay]


def common_words() -> list[str]:
    return _word_list("common_words.txt")


def top_level_domains() -> list[str]:
    return _word_list("top_level_domains.txt")


def _word_list(name: str) -> list[str]:
    return resources.files("conf").joinpath(name).read_text(encoding="utf-8").split()
