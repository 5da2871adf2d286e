package org.findwell.index;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.lucene.document.Field;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.FieldInvertState;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.NoMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.similarities.BM25Similarity;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.store.NRTCachingDirectory;
import org.apache.lucene.store.NoLockFactory;
import org.apache.lucene.util.IOUtils;
import org.findwell.Json;
import org.findwell.analysis.Analysis;

/** One table's Lucene index, open for writing. */
public class Index {
  private static final String NOTE = "note";

  private final Analysis analysis;
  private final Directory directory;
  final IndexWriter writer;
  private final boolean isFirstFormat;
  private final IndexingQueue queue = new IndexingQueue(this::applyOne);

  /** An empty path gives an index in memory. The data folder's lock stands in for Lucene's. */
  public Index(Analysis analysis, byte[] json) throws IOException {
    this(analysis, json, new IndexWriterConfig(null).setSimilarity(new ExactLengths()));
  }

  Index(Analysis analysis, byte[] json, IndexWriterConfig config) throws IOException {
    String path = Json.read(json, String.class);
    this.analysis = analysis;
    directory =
        path.isEmpty()
            ? new ByteBuffersDirectory()
            : new NRTCachingDirectory(
                FSDirectory.open(Path.of(path), NoLockFactory.INSTANCE), 1, 4);
    config.setCommitOnClose(false).setMaxFullFlushMergeWaitMillis(0).setRAMBufferSizeMB(64);
    writer = new IndexWriter(directory, config);
    isFirstFormat = adopted();
  }

  /** An index in memory of some of these records' terms, for one search. */
  public static Snapshot snapshotOf(
      List<Change> records, Analysis analysis, TermSelection selection) throws IOException {
    IndexWriterConfig config = new IndexWriterConfig(null).setSimilarity(new ExactLengths());
    config.setMergeScheduler(NoMergeScheduler.INSTANCE).setMergePolicy(NoMergePolicy.INSTANCE);
    config.setCommitOnClose(false).setUseCompoundFile(false);
    try (IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), config)) {
      for (Change record : records) {
        try {
          writer.addDocument(record.document(analysis, selection));
        } catch (IllegalArgumentException | ArithmeticException refused) {
          writer.addDocument(record.identity(true));
        }
      }
      return new Snapshot(DirectoryReader.open(writer));
    }
  }

  private boolean adopted() throws IOException {
    try {
      return !note().isEmpty() && FirstFormat.adopt(writer);
    } catch (IOException | RuntimeException damaged) {
      IOUtils.closeWhileHandlingException(writer, directory);
      throw damaged;
    }
  }

  /** May return before the changes are applied. The next snapshot or commit waits for them. */
  public void apply(byte[] json) throws IOException {
    queue.add(json);
  }

  private void applyOne(Change change) throws IOException {
    Term id = new Term(Layout.ID, change.id());
    if (change.version() == 0) {
      writer.deleteDocuments(id);
    } else if (change.texts() == null) {
      writer.updateDocValues(id, change.numberFields());
    } else {
      try {
        writer.updateDocument(id, fitted(change.document(analysis, TermSelection.ALL)));
      } catch (IllegalArgumentException | ArithmeticException refused) {
        writer.updateDocument(id, fitted(change.identity(true)));
      }
    }
  }

  private List<Field> fitted(List<Field> document) {
    return isFirstFormat ? document.stream().map(FirstFormat::fitted).toList() : document;
  }

  /** Starts merging all segments into one. */
  public void compact() throws IOException {
    writer.forceMerge(1, false);
  }

  public Snapshot snapshot() throws IOException {
    queue.await();
    return new Snapshot(DirectoryReader.open(writer));
  }

  /** False once a merge has ended since `snapshot` was taken, or a change has been applied. */
  public boolean isCurrent(Snapshot snapshot) throws IOException {
    return snapshot.reader.isCurrent();
  }

  /** What the last commit was given; empty if there was none. */
  public String note() {
    for (Map.Entry<String, String> entry : writer.getLiveCommitData()) {
      if (entry.getKey().equals(NOTE)) {
        return entry.getValue();
      }
    }
    return "";
  }

  public void commit(String note) throws IOException {
    queue.await();
    writer.setLiveCommitData(Map.of(NOTE, note).entrySet());
    writer.commit();
    Heap.collectIfGrown();
  }

  /** Drops what is not committed. */
  public void close() throws IOException {
    queue.close();
    IOUtils.close(writer, directory);
  }

  /** Keeps a field's true length as its norm, where Lucene would round it to a byte. */
  private static final class ExactLengths extends BM25Similarity {
    @Override
    public long computeNorm(FieldInvertState state) {
      return state.getLength();
    }
  }
}
