"""What the routes work with, kept on the Flask application."""

from dataclasses import dataclass
from functools import cached_property

from flask import current_app

from conf.settings import Settings
from crawler.files.opening import Opener
from engine.service import Engine


@dataclass(kw_only=True)
class Services:
    settings: Settings
    engine: Engine
    admin_key: str

    @cached_property
    def files(self) -> Opener:
        return Opener(self.settings)


def services() -> Services:
    found: Services = current_app.extensions["findwell"]
    return found
