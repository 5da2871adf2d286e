"""Embeds each table's records after they are written, in order of version."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from conf.settings import SemanticSettings
from engine.leaves import leaves, root_of
from engine.search import listing
from engine.semantic.model import CHARACTERS_PER_TOKEN
from engine.storage.database import Batch
from engine.table import LiveTable

_RECORDS_PER_ROUND = 32
_PROJECT_ROOT = Path(__file__).resolve().parents[2]


class Progress(msgspec.Struct, array_like=True):
    """Every version up to `version` has a vector that was made by this `recipe`."""

    recipe: str
    version: int


class Embedder:
    def __init__(self, settings: SemanticSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._worker: subprocess.Popen[bytes] | None = None

    def _recipe(self, table: LiveTable) -> str:
        schema = table.schema
        return repr((self._settings.model, self._settings.tokens, schema.title, schema.body))

    def embedded_up_to(self, table: LiveTable) -> int:
        """Another model, or other fields, start it again from 0."""
        [stored] = table.records.reader.get([table.records.embedded_key])
        progress = msgspec.msgpack.decode(stored, type=Progress) if stored else None
        return progress.version if progress and progress.recipe == self._recipe(table) else 0

    def backlog(self, table: LiveTable) -> int:
        return listing.versions(table.snapshot(), after=self.embedded_up_to(table), count=0)[1]

    def embed_some(self, table: LiveTable) -> bool:
        """False if there was nothing to do."""
        recipe, done, snapshot = self._recipe(table), self.embedded_up_to(table), table.snapshot()
        if done >= snapshot.sequence:
            return False
        versions, _ = listing.versions(snapshot, after=done, count=_RECORDS_PER_ROUND)
        # Past its sequence number, a snapshot may hold a version without those before it.
        versions = [version for version in versions if version <= snapshot.sequence]
        vectors = self._embed([self._text(table, version) for version in versions])
        batch: Batch = dict(zip(map(table.records.vector_key, versions), vectors, strict=True))
        progress = Progress(recipe, versions[-1] if versions else snapshot.sequence)
        table.attach(batch | {table.records.embedded_key: msgspec.msgpack.encode(progress)})
        return True

    def _text(self, table: LiveTable, version: int) -> str:
        schema = table.schema
        names = [name for name in dict.fromkeys((schema.title, schema.body)) if name]
        [head] = table.records.heads([version])
        record = table.records.whole(version, head, map(root_of, names)) if head else {}
        values = leaves(record, schema.columns)
        text = " ".join(str(it.value) for name in names for it in values if it.field == name)
        return text[: self._settings.tokens * CHARACTERS_PER_TOKEN]

    def _embed(self, texts: list[str]) -> list[bytes]:
        if not texts:
            return []
        if not self._worker or self._worker.poll() is not None:
            arguments = [str(self._folder), str(self._settings.tokens)]
            self._worker = subprocess.Popen(
                [sys.executable, "-m", "engine.semantic.worker", *arguments],
                cwd=_PROJECT_ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
        assert self._worker.stdin and self._worker.stdout
        self._worker.stdin.write(msgspec.json.encode(texts) + b"\n")
        self._worker.stdin.flush()
        if not (answer := self._worker.stdout.readline()):
            raise ChildProcessError("The embedding process ended, and will be started again.")
        return msgspec.json.decode(answer, type=list[bytes])

    def close(self) -> None:
        if self._worker:
            with suppress(ProcessLookupError):
                self._worker.kill()
