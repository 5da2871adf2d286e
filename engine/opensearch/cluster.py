"""Connects to the cluster and the store."""

from contextlib import suppress

from conf.settings import Settings, SettingsError
from engine.opensearch.catalog import ClusterCatalog
from engine.opensearch.connection import ClusterConnection
from engine.opensearch.documents import DocumentStore
from engine.opensearch.indexes import ClusterIndexes
from engine.opensearch.rules import ClusterRules
from engine.opensearch.texts import TextStore
from engine.opensearch.writer import DocumentWriter
from findwell import FindwellError


class Cluster:
    """The JVM must run before anything is written."""

    def __init__(self, settings: Settings) -> None:
        self.connection = ClusterConnection(settings)
        self.indexes = ClusterIndexes(self.connection, settings.engine)
        try:
            self.catalog = ClusterCatalog(self.connection, self.indexes, settings)
        except FindwellError as error:
            reason = error.message.removesuffix(" Send the request again.")
            raise SettingsError(f"Check the settings under [engine]. {reason}") from None
        for table in self.catalog.tables():
            if not table.state.format:
                with suppress(FindwellError):  # maintenance tries again, and logs the cause
                    self.catalog.adopt(table)
        self.rules = ClusterRules(self.connection, self.catalog)
        has_store = bool(settings.storage.url)
        self.texts = TextStore(settings.storage, self.catalog.installation) if has_store else None
        self.documents = DocumentStore(self.connection, self.texts)
        self.writer = DocumentWriter(
            settings, self.connection, self.catalog, self.indexes, self.documents, self.texts
        )
