"""A spider's work on the crawl state, with no fetching and no server."""

from collections.abc import Callable, Sequence

from conf.settings import Settings
from crawler.model import urls
from crawler.model.document import Link
from crawler.model.outcomes import Lease, Outcome
from crawler.site.recorder import Recorder
from crawler.state.database import Database
from crawler.state.queue import Queue
from crawler.state.runs import unfinished_runs
from crawler.state.seeds import Seeds
from crawler.state.sites import Sites


def page_outcome(lease: Lease, links: Sequence[str] = (), content: str = "") -> Outcome:
    """Pages with the same `content` are copies of each other."""
    digest = content or lease.url
    record = {"Id": lease.url, "ContentHash": digest}
    found = [Link(url, "link", False) for url in links]
    return Outcome(lease, "indexed", record=record, digest=digest, links=found, latency=0)


class SimulatedSpider:
    """Takes the steps of `SiteScheduler`, one after the other."""

    def __init__(self, settings: Settings, run_ids: Sequence[int], owner: str) -> None:
        self.database = Database(settings)
        self.seeds = Seeds(self.database, settings)
        self.sites = Sites(self.database, settings.crawl)
        self.queue = Queue(self.database, self.sites, settings.crawl, owner)
        self.runs = {run.id: run for run in unfinished_runs(self.database, run_ids)}
        self._recorder = Recorder(self.database, self.seeds, self.sites, self.queue, settings.crawl)

    def close(self) -> None:
        self.database.close()

    def claim(self, most: int) -> list[Lease]:
        leases: list[Lease] = []
        for run in self.runs.values():
            seed = self.seeds[run.seed_id]
            for lease in self.queue.claim(run, seed, lambda _: 0, most - len(leases)):
                lease.labels = self.seeds.labels_for(lease.url)
                if not self.sites.fresh_rules(origin := urls.origin_of(lease.url), run.started_at):
                    self.sites.store_robots(origin, "", "")
                leases.append(lease)
        return leases

    def file(self, outcomes: Sequence[Outcome]) -> None:
        """Record them, and acknowledge their records as if a server had taken them."""
        recorded = self._recorder.record(outcomes, self.runs)
        sent = [(lease, upsert) for lease, upsert in recorded if upsert]
        for _, upsert in sent:
            upsert.result = "indexed"
        self._recorder.acknowledge(sent)

    def work(self, visit: Callable[[Lease], Outcome], most: int) -> list[Lease]:
        """Claim, visit and file one batch."""
        leases = self.claim(most)
        self.file([visit(lease) for lease in leases])
        return leases
