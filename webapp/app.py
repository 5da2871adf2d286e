"""Assembles the application."""

from functools import partial

from flask import Flask, Response
from werkzeug.routing import BaseConverter

from webapp import downloads, records_api, search_api, search_page, tables_api
from webapp.access import Access, check_access, needs
from webapp.answers import json_answer, register_errors
from webapp.services import Services

_FORM_BYTES = 2**20


class _AnyText(BaseConverter):
    """Flask's `path` would miss an id that starts with a slash or holds a line break."""

    regex = "(?s:.+)"
    part_isolating = False


def create_app(services: Services) -> Flask:
    app = Flask(__name__)
    app.extensions["findwell"] = services
    app.config["MAX_CONTENT_LENGTH"] = _FORM_BYTES  # JSON is read by `bodies`, under its own limit
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    app.url_map.converters["id"] = _AnyText
    app.url_map.merge_slashes = False
    for area in (search_api, tables_api, records_api, search_page, downloads):
        app.register_blueprint(area.blueprint)
    app.add_url_rule("/health", view_func=health)
    needs(Access.OPEN)(app.view_functions["static"])
    app.before_request(partial(check_access, app.view_functions))
    register_errors(app)
    return app


@needs(Access.OPEN)
def health() -> Response:
    return json_answer({"Status": "ok"})
