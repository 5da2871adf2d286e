"""Findwell's public Python surface: the API's types, its client and the plug-in interfaces.

Only the names exported here are kept stable between releases. The other packages (`conf`,
`engine`, `crawler`, `webapp`, `cli`) are the server's own and may change.
"""

from findwell.client import Client
from findwell.errors import FindwellError
from findwell.plugins import Candidate, Enricher, Extractor, File, Ranker, ScriptSource, Window
from findwell.search import (
    ExplainPart,
    FacetValue,
    Hit,
    SearchRequest,
    SearchResponse,
    Source,
    SourceField,
)
from findwell.tables import (
    DeleteReport,
    Field,
    LineError,
    Record,
    Table,
    TableInfo,
    WriteReport,
)

__all__ = [
    "Candidate",
    "Client",
    "DeleteReport",
    "Enricher",
    "ExplainPart",
    "Extractor",
    "FacetValue",
    "Field",
    "File",
    "FindwellError",
    "Hit",
    "LineError",
    "Ranker",
    "Record",
    "ScriptSource",
    "SearchRequest",
    "SearchResponse",
    "Source",
    "SourceField",
    "Table",
    "TableInfo",
    "Window",
    "WriteReport",
]
