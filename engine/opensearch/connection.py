"""Requests to OpenSearch, which ride out an overloaded or a lost node."""

import copy
import itertools
import logging
import math
import random
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, Self

import msgspec
import urllib3

from conf.logins import MissingSecretError, reveal
from conf.settings import Settings, SettingsError
from findwell import FindwellError

Json = dict[str, Any]
NOT_FOUND, CONFLICT = 404, 409
PASSING = (429, 500, 502, 503, 504)
"""Statuses that overload, or a shard that is changing hands, can give."""
_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 2
_REST_SECONDS = 10
_CONNECTIONS = 64
_TOO_MANY_CLAUSES = re.compile(r"too_many_(nested_)?clauses|maxClauseCount")
_encoder = msgspec.json.Encoder()
log = logging.getLogger("findwell")


class RefusedError(FindwellError):
    """OpenSearch has said no, and would again."""

    def __init__(self, status: int, error: Any) -> None:
        self.answered = status
        self.is_blocked = "index write (api)" in str(error)
        """Whether it is a write to an index that another is taking the place of."""
        if _TOO_MANY_CLAUSES.search(str(error)):
            message = (
                "The phrase or the filter stands for more terms than OpenSearch takes. Ask for "
                "less, or raise the cluster's setting indices.query.bool.max_clause_count."
            )
            super().__init__("unsupported", message)
        elif "maximum shards open" in str(error) or "maximum LOCAL_ONLY shards open" in str(error):
            message = (
                "OpenSearch has no room for the shards of another index. Drop a table, add a node, "
                "or raise the cluster's setting cluster.max_shards_per_node."
            )
            super().__init__("unsupported", message)
        elif "too_many_buckets" in str(error):
            message = "The matches have too many different values to count. Narrow the search."
            super().__init__("search_too_large", message, "Facets")
        elif "flood-stage" in str(error):
            message = "A disk of OpenSearch is nearly full. Free some, and write again."
            super().__init__("disk_full", message, status=507)
        elif "index_not_found" in str(error):
            message = (
                "The table's index is not in OpenSearch. If the table was just dropped, send the "
                "request again; otherwise restore the index, or drop the table."
            )
            super().__init__("unavailable", message, status=503)
        else:
            message = f"OpenSearch answered {status}: {reason(error)}"
            super().__init__("engine_failed", message, status=502)

    @property
    def may_pass(self) -> bool:
        return self.code == "engine_failed" and self.answered in PASSING


class UnavailableError(FindwellError):
    """OpenSearch has not answered within the retry budget."""


def reason(error: Any) -> str:
    """The innermost cause that an error of OpenSearch names."""
    while isinstance(error, dict):
        error = error.get("caused_by") or error.get("reason") or error.get("type")
    return str(error)[:500]


class RetryBudget:
    """Counts attempts, with a growing and jittered pause between them, until it runs out."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self.trouble = "other writers kept getting there first"

    def __iter__(self) -> Iterator[int]:
        for attempt in itertools.count():
            yield attempt
            longest = min(_FIRST_PAUSE_SECONDS * 2 ** min(attempt, 16), _LONGEST_PAUSE_SECONDS)
            if time.monotonic() + longest > self._end:
                return
            time.sleep(random.uniform(0, longest))

    def run_out(self) -> FindwellError:
        """The cause names a node, which is not for every caller to know."""
        log.warning("OpenSearch is not available: %s", self.trouble)
        message = "OpenSearch is not available, and the log says why. Send the request again."
        return UnavailableError("unavailable", message, status=503)


class ClusterConnection:
    """A pool of connections to the cluster's nodes."""

    def __init__(self, settings: Settings) -> None:
        engine = settings.engine
        self.prefix = engine.prefix
        self._seconds = engine.patience_seconds
        self._deadline: float | None = None
        self._rests_until = dict.fromkeys(engine.nodes, 0.0)
        headers = {"Content-Type": "application/json"}
        try:
            if engine.user:
                login = f"{reveal(engine.user)}:{reveal(engine.password)}"
                headers |= urllib3.make_headers(basic_auth=login, basic_auth_encoding="utf-8")
        except MissingSecretError as error:
            raise SettingsError(str(error)) from None
        self._pool = urllib3.PoolManager(
            num_pools=len(engine.nodes),
            maxsize=_CONNECTIONS,
            headers=headers,
            retries=False,
            timeout=urllib3.Timeout(connect=2, read=self._seconds + settings.limits.search_seconds),
            ca_certs=str(settings.resolve(engine.ca_file)) if engine.ca_file else None,
        )

    def until(self, deadline: float) -> Self:
        """One whose searches stop then, by `time.monotonic`, with what they have found."""
        hurried = copy.copy(self)
        hurried._deadline = deadline
        return hurried

    def _timed(self, body: Json) -> Json:
        if self._deadline is None:
            return body
        left = max(1, math.ceil((self._deadline - time.monotonic()) * 1000))
        return body | {"timeout": f"{left}ms"}

    def retry_budget(self) -> RetryBudget:
        return RetryBudget(self._seconds)

    def call(
        self, method: str, path: str, body: object = None, retries: RetryBudget | None = None
    ) -> Json:
        """It may be sent more than once. An answer that lacks a shard's part is never given."""
        encoded = body if body is None or isinstance(body, bytes) else _encoder.encode(body)
        retries = retries or self.retry_budget()
        for _ in retries:
            node = self._node()
            try:
                response = self._pool.request(method, node + path, body=encoded, redirect=False)
            except urllib3.exceptions.HTTPError as error:
                self._rests_until[node] = time.monotonic() + _REST_SECONDS
                retries.trouble = f"{node}: {error.__cause__ or error}"
                continue
            try:
                return _checked(response)
            except RefusedError as refusal:
                if not refusal.may_pass:
                    raise
                retries.trouble = refusal.message
        raise retries.run_out()

    def unless(
        self, statuses: tuple[int, ...], method: str, path: str, body: Json | None = None
    ) -> Json | None:
        """None if it is answered with one of these."""
        try:
            return self.call(method, path, body)
        except RefusedError as refusal:
            if refusal.answered not in statuses:
                raise
            return None

    def search(self, index: str, body: Json, **parameters: str) -> Json:
        query = "&".join(f"{name}={value}" for name, value in parameters.items())
        path = f"/{index}/_search?{query}" if index else "/_search"
        return self.call("POST", path, self._timed(body))

    def searches(self, asked: Sequence[tuple[str, Json]], preference: str = "") -> list[Json]:
        """Several in one request. The same `preference` gets the same copies of the shards."""
        if not asked:
            return []
        header = {"preference": preference} if preference else {}
        lines = (
            line
            for index, body in asked
            for line in ({"index": index, **header}, self._timed(body))
        )
        return list(self.call("POST", "/_msearch", _encoder.encode_lines(lines))["responses"])

    def _node(self) -> str:
        """Any that has not failed lately, or else the one that failed longest ago."""
        now = time.monotonic()
        rested = [node for node, until in self._rests_until.items() if until < now]
        return (
            random.choice(rested)
            if rested
            else min(self._rests_until, key=self._rests_until.__getitem__)
        )


def _checked(response: urllib3.BaseHTTPResponse) -> Json:
    try:
        answer: Json = msgspec.json.decode(response.data, type=dict)
    except msgspec.DecodeError:
        raise RefusedError(response.status, response.reason) from None
    if response.status >= 300:
        raise RefusedError(response.status, answer.get("error"))
    for part in answer.get("responses") or answer.get("docs") or [answer]:
        if error := part.get("error"):
            raise RefusedError(part.get("status", 503), error)
        shards = part.get("_shards") if "hits" in part or "count" in part else None
        if shards and (shards["failed"] or shards["successful"] < shards["total"]):
            raise RefusedError(503, next(iter(shards.get("failures", ())), "a shard is missing"))
    return answer
