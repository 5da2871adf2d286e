"""The one place where downloaded bytes become a document, by their media type."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from conf.extraction import ExtractionRules
from conf.settings import Settings
from crawler.documents import DocumentReader, Note
from crawler.extraction import Document, extract_html, extract_links
from crawler.records import cut_markup, cut_text
from findwell import Record

HTML = "text/html"
_HTML_TYPES = (HTML, "application/xhtml+xml")
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE
)
_BINARY_START = re.compile(rb"%PDF-|\{\\rtf|(?!\xff\xfe|\xfe\xff)[^\0]{0,255}\0\0")
# Reading more than this on the event loop would hold up the other downloads and the leases.
_LARGE_BYTES = 2**20


@dataclass
class Reading:
    document: Document
    notes: list[tuple[str, str]] = field(default_factory=list)


def media_type(body: bytes, content_type: str) -> str:
    """What the header says, unless the first bytes contradict it."""
    declared = content_type.partition(";")[0].strip().lower()
    if declared.startswith("text/") and _BINARY_START.match(body):
        return "application/octet-stream"
    if declared in _HTML_TYPES or (declared != "text/plain" and _HTML_START.match(body)):
        return HTML
    return declared


class Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._documents = DocumentReader(settings)
        # Its own threads, so that files that wait for Tika keep no call to the server waiting.
        self._threads = ThreadPoolExecutor(settings.documents.workers, "reading")
        self._large_page = asyncio.Lock()  # their trees are large too, and threads gain no speed

    async def read(
        self, body: bytes, url: str, name: str, content_type: str, rules: ExtractionRules
    ) -> Reading:
        """Raises TikaUnavailableError."""
        kind = media_type(body, content_type)
        is_own = self._documents.processors.extractor_for(name, kind) is not None
        is_page = kind == HTML and not is_own

        def read() -> Reading:
            if is_page:
                document = extract_html(body, url, content_type, rules)
                document.fields["MimeType"] = HTML
                return self._finished(document, [])
            found = self._documents.read(body, url, name, content_type, rules)
            document = found.page or Document()
            if kind == HTML and not found.page:  # the user's extractor finds no links
                document = extract_links(body, url, content_type)
            document.fields = found.fields
            return self._finished(document, [*found.notes])

        if is_page or self._documents.is_quick(body, name, content_type):
            if len(body) <= _LARGE_BYTES:
                return read()
            async with self._large_page:
                return await asyncio.to_thread(read)
        return await asyncio.wrap_future(self._threads.submit(read))

    def too_large(self, name: str) -> Reading | None:
        """None unless the name is that of a document, and so worth finding."""
        found = self._documents.too_large(name)
        if "." not in name or found.fields["MimeType"] in _HTML_TYPES:
            return None
        return Reading(Document(fields=found.fields), [*found.notes])

    async def enrich(self, record: Record) -> list[Note]:
        processors = self._documents.processors
        return (
            await asyncio.to_thread(processors.enrich, record) if processors.has_enrichers else []
        )

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._documents.close()

    def _finished(self, document: Document, notes: list[tuple[str, str]]) -> Reading:
        if document.needs_javascript:
            notes.append(("needs_javascript", ""))
        notes += cut_markup(document)
        return Reading(document, notes + cut_text(document.fields, self._settings))
