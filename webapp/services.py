"""What the routes work with, kept on the Flask application."""

import logging

from flask import current_app

from conf.edits import read_edits
from conf.settings import Settings
from crawler.files.opening import Opener
from engine.service import Engine
from findwell import FindwellError
from webapp.budget import Budget
from webapp.keyring import Keyring
from webapp.throttle import Throttle
from webapp.usage import Usage

log = logging.getLogger("findwell")


class Services:
    def __init__(self, settings: Settings, engine: Engine, admin_key: str) -> None:
        self.settings = settings
        """Without the console's edits."""
        self.engine = engine
        self.keyring = Keyring(settings.data, admin_key)
        self.usage = Usage(settings)
        self.files = Opener(settings)
        self.embed_throttle = Throttle(settings.web.embed_searches_per_minute)
        self.body_budget = Budget(2 * settings.limits.request_mb * 2**20)
        self.board_throttle = Throttle(settings.lookup.posts_per_minute)
        self.apply_edits()

    def apply_edits(self) -> None:
        """Takes up those edits that bear on searches. Crawls read theirs when they start."""
        edits = read_edits(self.settings)
        self.usage.counts_phrases = edits.web.get(
            "count_searches", self.settings.web.count_searches
        )
        try:
            self.engine.set_shares(edits.ranking)
        except FindwellError as error:  # a ranker has since left the settings
            log.warning("The shares saved in the console are not used. %s", error)

    def close(self) -> None:
        self.usage.save_quietly()
        self.engine.close()


def services() -> Services:
    found: Services = current_app.extensions["findwell"]
    return found
