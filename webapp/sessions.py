"""A browser's sign-in cookie, and the tokens that tie a form to the browser that was shown it.

The cookie names a key without holding it, so revoking the key ends the session.
"""

import hmac
import secrets
from typing import Any

from flask import Response, after_this_request, g, request
from itsdangerous import BadSignature, URLSafeTimedSerializer

from findwell import FindwellError
from webapp.callers import Access, Caller
from webapp.services import services

_SEARCHING_SECONDS = 90 * 86400
_OPERATING_SECONDS = 12 * 3600


def signed_in() -> Caller | None:
    cookie = request.cookies.get(_cookie_name("session"), "")
    try:
        who = services().keyring.holder_of_id(_signer().loads(cookie))
        return who if who and _signer().loads(cookie, max_age=_lifetime(who)) else None
    except BadSignature:
        return None


def sign_in(who: Caller) -> None:
    _set_cookie("session", _signer().dumps(who.key_id), _lifetime(who))


def sign_out() -> None:
    _set_cookie("session", "", 0)


def remember(purpose: str, value: object, seconds: int) -> None:
    """Keep a value in this browser, which can read it but not change it."""
    _set_cookie(purpose, _signer(purpose).dumps(value), seconds)


def recall(purpose: str, seconds: int) -> Any:
    try:
        return _signer(purpose).loads(request.cookies.get(_cookie_name(purpose), ""), seconds)
    except BadSignature:
        return None


def form_token() -> str:
    if "form_seed" not in g:
        g.form_seed = request.cookies.get(_cookie_name("form"))
        if not g.form_seed:
            g.form_seed = secrets.token_hex(16)
            _set_cookie("form", g.form_seed, _SEARCHING_SECONDS)
    tied_to = f"{g.form_seed} {request.cookies.get(_cookie_name('session'), '')}"
    return hmac.digest(services().keyring.cookie_secret, tied_to.encode(), "sha256").hex()


def check_form_token() -> None:
    """The header's test keeps out a neighbouring port or subdomain, which can plant cookies."""
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    given = request.form.get("token", "")
    if is_foreign or not hmac.compare_digest(given.encode(), form_token().encode()):
        message = "This form is out of date, or came from another site. Reload it and try again."
        raise FindwellError("bad_token", message, status=403)


def _signer(purpose: str = "session") -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(services().keyring.cookie_secret, salt=purpose)


def _lifetime(who: Caller) -> int:
    return _SEARCHING_SECONDS if who.level is Access.SEARCH else _OPERATING_SECONDS


def _cookie_name(purpose: str) -> str:
    """Servers on one host share a browser's cookies, so each has names of its own."""
    server = hmac.digest(services().keyring.cookie_secret, b"name", "sha256")[:3].hex()
    return f"findwell_{purpose}_{server}"


def _set_cookie(purpose: str, value: str, seconds: int) -> None:
    @after_this_request
    def add(answer: Response) -> Response:
        answer.set_cookie(
            *(_cookie_name(purpose), value, seconds),
            path=request.script_root or "/",
            secure=request.is_secure,
            httponly=True,
            samesite="Lax",
        )
        return answer
