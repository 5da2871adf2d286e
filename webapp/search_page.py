"""The search page."""

from flask import Blueprint, Response, make_response, redirect, render_template, request, url_for
from werkzeug import Response as AnyResponse

from findwell import FindwellError, SearchRequest
from webapp.access import Access, Caller, bearer_key, identify, needs
from webapp.search_api import run_search

blueprint = Blueprint("page", __name__)
_KEY_COOKIE = "findwell_key"
_PAGE_LENGTH = 10
_LAST_PAGE = 100
_POLICY = "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'"


def visitor() -> Caller:
    """A browser's key comes in a cookie."""
    return identify(bearer_key(request.environ) or request.cookies.get(_KEY_COOKIE))


@blueprint.get("/")
@needs(Access.OPEN)
def home() -> Response:
    phrase = request.args.get("q", "")
    page = min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE)
    try:
        who = visitor()
        if who.level < Access.SEARCH:
            return _page(401, phrase=phrase, needs_key=True)
        asked = SearchRequest(phrase=phrase, html=True, offset=(page - 1) * _PAGE_LENGTH)
        asked.limit = _PAGE_LENGTH if phrase.strip() else 0
        found = run_search(asked, who)
    except FindwellError as error:
        return _page(error.status, phrase=phrase, error=error, needs_key=error.status == 401)
    has_more = page < _LAST_PAGE and found.total > page * _PAGE_LENGTH
    return _page(200, phrase=phrase, found=found, page=page, has_more=has_more)


@blueprint.post("/key")
@needs(Access.OPEN)
def remember_key() -> AnyResponse:
    answer = redirect(url_for("page.home", q=request.form.get("q") or None), 303)
    key = request.form.get("key", "").strip()
    answer.set_cookie(_KEY_COOKIE, key, httponly=True, samesite="Lax", secure=request.is_secure)
    return answer


def _page(status: int, **values: object) -> Response:
    answer = make_response(render_template("search.html", **values), status)
    answer.headers["Content-Security-Policy"] = _POLICY
    return answer
