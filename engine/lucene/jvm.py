"""The only module that touches Java. JSON goes in and out, and errors become `LuceneError`."""

import importlib
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import lucene
import msgspec

from engine.model.analysis import recipe
from runtime.class_archive import ClassArchive

_NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED"
CLASSES = ClassArchive("lucene", Path(lucene.__file__).with_name("jars"), [_NATIVE_ACCESS])
_OPTIONS = [
    "-Xrs",  # leaves signals to Python
    "-Xms96m",
    "-XX:NewSize=64m",
    "-XX:+UseSerialGC",  # the smallest in memory, and no threads that compete with searches
    "-XX:-UsePerfData",
    f"-Djava.util.logging.config.file={os.devnull}",  # Lucene's advice on vector search
    _NATIVE_ACCESS,
]
_SIMD = ["--add-modules=jdk.incubator.vector"]
_encode = msgspec.json.Encoder().encode
_threads = threading.local()


class LuceneError(Exception):
    """Lucene could not read or write an index."""


def _java_class(name: str) -> Any:
    package, _, simple_name = name.rpartition(".")
    return getattr(importlib.import_module(f"org.findwell.{package}"), simple_name)


class _Machine:
    """The process's one JVM."""

    running: "_Machine"

    def __init__(self, options: list[str]) -> None:
        self.vm = lucene.initVM(vmargs=options)
        self.bytes = lucene.JArray("byte")
        self.analysis = _java_class("analysis.Analysis")(self.bytes(_encode(recipe())))
        self.searcher = _java_class("search.Searcher")(self.analysis)


class _Attachment:
    """Lives as long as its thread, which Java would otherwise remember for ever."""

    def __init__(self) -> None:
        self._vm = _Machine.running.vm
        self._thread = threading.get_ident()
        self._vm.attachCurrentThread("findwell", True)

    def __del__(self, current: Callable[[], int] = threading.get_ident) -> None:
        if current() == self._thread:
            self._vm.detachCurrentThread()


def start(heap_mb: int, *, short_lived: bool, has_vectors: bool = False) -> None:
    """Start the JVM unless it runs. It does not survive a fork."""
    if not hasattr(_Machine, "running"):
        # The optimising compiler takes more processor time than a short run wins back.
        compiler = ["-XX:TieredStopAtLevel=1"] if short_lived else []
        options = [f"-Xmx{heap_mb}m", *_OPTIONS, *compiler, *CLASSES.java_options()]
        options += _SIMD if has_vectors and not short_lived else []
        _Machine.running = _Machine(options)


def _call(method: Callable[..., Any], *arguments: Any, json: object = None) -> Any:
    if not hasattr(_threads, "attachment"):
        _threads.attachment = _Attachment()
    if json is not None:
        arguments = (*arguments, _Machine.running.bytes(_encode(json)))
    try:
        return method(*arguments)
    except lucene.JavaError as error:
        raise LuceneError(str(error)) from None


class Snapshot:
    """An index at one moment, holding at least the changes up to `sequence`. Closes when unused."""

    def __init__(self, java: Any, sequence: int) -> None:
        self._java = java
        self.sequence = sequence
        weakref.finalize(self, _call, java.close).atexit = False

    @cached_property
    def languages(self) -> list[str]:
        """Those of its records, commonest first."""
        return msgspec.json.decode(_call(self._java.languagesAsJson).bytes_, type=list[str])

    @cached_property
    def size(self) -> int:
        return int(_call(self._java.size))

    def verify(self) -> None:
        _call(self._java.verify)

    def identities(self, after: str, count: int) -> list[tuple[str, int]]:
        """The next ids and their versions, in order of id."""
        found = _call(self._java.identities, count, json=after)
        return msgspec.json.decode(found.bytes_, type=list[tuple[str, int]])


class LuceneIndex:
    """A Lucene index in a folder, or without one in memory."""

    def __init__(self, folder: Path | None) -> None:
        machine = _Machine.running
        self._java = _call(_java_class("index.Index"), machine.analysis, json=str(folder or ""))

    def apply(self, changes: Sequence[msgspec.Struct]) -> None:
        _call(self._java.apply, json=changes)

    def compact(self) -> None:
        _call(self._java.compact)

    def snapshot(self, sequence: int) -> Snapshot:
        return Snapshot(_call(self._java.snapshot), sequence)

    def is_current(self, snapshot: Snapshot) -> bool:
        return bool(_call(self._java.isCurrent, snapshot._java))

    def note(self) -> str:
        return str(_call(self._java.note))

    def commit(self, note: str) -> None:
        _call(self._java.commit, note)

    def close(self) -> None:
        _call(self._java.close)


class ChunkIndex(LuceneIndex):
    """An index of chunks' vectors. What is asked of it is answered from one of its snapshots."""

    def __init__(self, folder: Path) -> None:
        self._java = _call(_java_class("index.ChunkIndex"), json=str(folder))

    def count_unfinished(self, snapshot: Snapshot) -> int:
        """The records of which only some chunks are there."""
        return int(_call(self._java.countUnfinished, snapshot._java))

    def unfinished(self, snapshot: Snapshot, count: int) -> list[int]:
        """The versions of some of those."""
        found = _call(self._java.unfinished, snapshot._java, count)
        return msgspec.json.decode(found.bytes_, type=list[int])

    def held(self, snapshot: Snapshot, hashes: Sequence[str]) -> set[str]:
        """Those that are the hash of a chunk, or the digest of a record."""
        found = _call(self._java.held, snapshot._java, json=hashes)
        return msgspec.json.decode(found.bytes_, type=set[str])


def snapshot_of(changes: Sequence[msgspec.Struct]) -> Snapshot:
    """An index in memory that holds just these records."""
    index = LuceneIndex(None)
    try:
        index.apply(changes)
        return index.snapshot(0)
    finally:
        index.close()


def document_members(batch: msgspec.Struct) -> list[bytes]:
    """For each record, the fields of its document for OpenSearch that take analysis."""
    write = _java_class("index.ClusterDocument").members
    return bytes(_call(write, _Machine.running.analysis, json=batch).bytes_).split(b"\n")[:-1]


def query_words(texts: Sequence[msgspec.Struct]) -> bytes:
    return bytes(_call(_Machine.running.analysis.queryWords, json=texts).bytes_)


def search(snapshots: Sequence[Snapshot], plan: msgspec.Struct) -> bytes:
    """One snapshot for each of the plan's sources, and then those that their `chunks` name."""
    found = _call(_Machine.running.searcher.search, [each._java for each in snapshots], json=plan)
    return bytes(found.bytes_)


def search_records(loaded: msgspec.Struct) -> bytes:
    """The same on a few records that have no index in this process."""
    return bytes(_call(_Machine.running.searcher.searchRecords, json=loaded).bytes_)


def rank(found: msgspec.Struct) -> bytes:
    """Ranks the matches that OpenSearch has found and measured."""
    return bytes(_call(_Machine.running.searcher.rank, json=found).bytes_)
