"""Who is calling, and whether they may. A route that declares no access is refused."""

import hmac
import ipaddress
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, TypeVar

from flask import g, request

from engine.search.searching import Scope
from findwell import FindwellError
from webapp.services import Services, services

View = TypeVar("View", bound=Callable[..., Any])
_HOST = re.compile(r"\[(?P<v6>[^]]*)\](?::\d+)?|(?P<name>[^:]*)(?::\d+)?")
_FORWARDING = (
    "HTTP_FORWARDED",
    "HTTP_VIA",
    "HTTP_X_FORWARDED_FOR",
    "HTTP_X_FORWARDED_HOST",
    "HTTP_X_FORWARDED_PORT",
    "HTTP_X_FORWARDED_PREFIX",
    "HTTP_X_FORWARDED_PROTO",
    "HTTP_X_FORWARDED_SERVER",
    "HTTP_X_REAL_IP",
    "HTTP_CF_CONNECTING_IP",
    "HTTP_TRUE_CLIENT_IP",
)


class Access(IntEnum):
    """Each level includes those below it."""

    OPEN = 0
    SEARCH = 1
    READ = 2
    WRITE = 3
    ADMIN = 4


@dataclass(frozen=True, slots=True)
class Caller:
    level: Access
    scope: Scope
    has_key: bool = False


_OPERATOR = Caller(Access.ADMIN, Scope(), has_key=True)
_LOCAL_USER = Caller(Access.READ, Scope())


def needs(level: Access) -> Callable[[View], View]:
    def declare(view: View) -> View:
        view.access = level  # type: ignore[attr-defined]
        return view

    return declare


def caller() -> Caller:
    found: Caller = g.caller
    return found


def check_access(views: Mapping[str, Callable[..., Any]]) -> None:
    """Runs before every request."""
    if request.endpoint is None:
        return  # routing has failed, and will say why
    needed: Access = views[request.endpoint].access  # type: ignore[attr-defined]
    if needed is not Access.OPEN:
        g.caller = identify(bearer_key(request.environ))
        if g.caller.level < needed:
            raise key_needed()


def bearer_key(environ: Mapping[str, Any]) -> str | None:
    scheme, _, key = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


def identify(key: str | None) -> Caller:
    known = services()
    if key is not None:
        if hmac.compare_digest(key.encode(errors="replace"), known.admin_key.encode()):
            return _OPERATOR
        raise FindwellError("wrong_key", "This server does not know that key.", status=401)
    if _is_local(known, request.environ):
        return _LOCAL_USER
    public = frozenset(known.settings.public_search)
    return Caller(Access.SEARCH if public else Access.OPEN, Scope(sources=public))


def key_needed() -> FindwellError:
    message = (
        "This needs a key. Send it as `Authorization: Bearer KEY`; the admin key is in the file "
        "admin.key in the data folder, unless the settings give it."
    )
    return FindwellError("key_needed", message, status=401)


def _is_local(known: Services, environ: Mapping[str, Any]) -> bool:
    """The Host test keeps out a web page whose own name has been pointed at loopback."""
    host = _HOST.fullmatch(environ.get("HTTP_HOST", ""))
    return (
        host is not None
        and is_loopback(known.settings.host)
        and is_loopback(host["v6"] or host["name"] or "")
        and not any(header in environ for header in _FORWARDING)
    )


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
