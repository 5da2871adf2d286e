"""The one place where downloaded bytes become a document, by their media type."""

import asyncio
import re
from dataclasses import dataclass, field

from conf.extraction import ExtractionRules
from conf.settings import Settings
from crawler.extraction import Document, extract_html, extract_plain
from crawler.records import cut_text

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

    async def read(
        self, body: bytes, url: str, content_type: str, rules: ExtractionRules
    ) -> Reading | None:
        """None if nothing here reads this type."""
        kind = media_type(body, content_type)
        if kind not in (HTML, "text/plain"):
            return None
        if len(body) > _LARGE_BYTES:
            return await asyncio.to_thread(self._read_text, body, url, content_type, rules)
        return self._read_text(body, url, content_type, rules)

    def _read_text(
        self, body: bytes, url: str, content_type: str, rules: ExtractionRules
    ) -> Reading:
        kind = media_type(body, content_type)
        if kind == HTML:
            document = extract_html(body, url, content_type, rules)
        else:
            document = extract_plain(body, url, content_type)
        document.fields["MimeType"] = kind
        notes = [("needs_javascript", "")] if document.needs_javascript else []
        return Reading(document, notes + cut_text(document.fields, self._settings))
