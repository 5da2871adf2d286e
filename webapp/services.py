"""What the routes work with, kept on the Flask application."""

from dataclasses import dataclass

from flask import current_app

from conf.settings import Settings
from engine.service import Engine


@dataclass(kw_only=True)
class Services:
    settings: Settings
    engine: Engine
    admin_key: str


def services() -> Services:
    found: Services = current_app.extensions["findwell"]
    return found
