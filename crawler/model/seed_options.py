"""Checks seeds and their options as people write them, and gives each one spelling."""

import ipaddress
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from conf.crawl import SeedSettings
from conf.settings import Settings, SettingsError
from conf.validation import describe, shown
from crawler.model import urls
from crawler.model.file_urls import LOGIN_IN_SEED, folder_seed, is_file_url

_BARE_HOST = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:\d))(?::\d+)?(?:[/?].*)?")


def seed_url(given: str, settings: Settings, base: Path | None = None) -> str:
    """The one spelling of a seed as someone typed it. A relative path starts at `base`."""
    if folder := folder_seed(given, base or Path.cwd()):
        return folder
    text = with_scheme(given.strip())
    if re.match(r"\w+://[^/]*@", text):
        raise SettingsError(LOGIN_IN_SEED)
    url = urls.normaliser(settings.crawl.ignored_parameters)(text)
    if not url or len(url) > urls.MAX_URL_CHARACTERS:
        advice = "Give a folder, or a URL like https://example.org/."
        raise SettingsError(f"{shown(given)} is not a seed. {advice}")
    return url


def with_scheme(text: str) -> str:
    """`example.org/docs/` as a whole URL. Anything else stays as it is."""
    if not _BARE_HOST.fullmatch(text):
        return text
    return f"{'http' if _is_local(urls.host_of('//' + text)) else 'https'}://{text}"


def checked_options(values: Mapping[str, Any]) -> SeedSettings:
    try:
        options = msgspec.convert(values, SeedSettings)
    except msgspec.ValidationError as error:
        raise SettingsError(describe(error, values, SeedSettings).message) from None
    for pattern in (*options.include, *options.exclude):
        if not pattern or re.search(r"^\^|\\|/\.\*$", pattern):
            raise SettingsError(
                f"{shown(pattern)} is not a URL pattern. A pattern is no regular expression but "
                "a piece of the URL, where * stands for any text and a final $ for the end."
            )
    if options.public_url and not re.match(r"\w+://", options.public_url):
        raise SettingsError(f"public_url must be a whole URL, not {shown(options.public_url)}.")
    options.domains = [_domain(domain) for domain in options.domains]
    return options


def check_copying(url: str, options: SeedSettings) -> None:
    if options.permissions == "copy" and not is_file_url(url):
        raise SettingsError(
            f"Permissions can be copied from a folder or a share, and {url} is a site. Limit its "
            "readers with groups."
        )


def configured_seeds(settings: Settings) -> dict[str, dict[str, Any]]:
    """The options that the settings file gives, by seed."""
    seeds, base = settings.crawl.seeds.items(), settings.resolve(".")
    found = {seed_url(url, settings, base): msgspec.to_builtins(options) for url, options in seeds}
    for url, options in found.items():
        check_copying(url, checked_options(options))
    return found


def lookup_seeds(settings: Settings) -> list[str]:
    seeds = [seed_url(seed, settings) for seed in settings.lookup.seeds]
    if folder := next(filter(is_file_url, seeds), None):
        raise SettingsError(f"lookup.seeds takes web addresses, and {folder} is a folder.")
    return seeds


def _domain(given: str) -> str:
    """The host alone, also from `*.example.org` or a whole URL."""
    name = given.strip().lstrip("*.")
    if url := urls.normalise(name if "://" in name else f"http://{name}"):
        return urls.host_of(url)
    raise SettingsError(f"{shown(given)} is not a domain. Give a host name like example.org.")


def _is_local(host: str) -> bool:
    """Such a host seldom has a certificate."""
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host
