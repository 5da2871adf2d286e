package org.findwell;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.MultiTerms;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;

/** An index as it was at one moment, with the figures that every search needs. */
public final class Snapshot {
  final DirectoryReader reader;

  /** The records' languages, commonest first. */
  final List<String> languages;

  private final Map<String, Float> averageLengths = new ConcurrentHashMap<>();

  Snapshot(DirectoryReader reader) throws IOException {
    this.reader = reader;
    Map<String, Integer> counts = new TreeMap<>();
    Terms terms = MultiTerms.getTerms(reader, Layout.LANGUAGE);
    TermsEnum each = terms == null ? TermsEnum.EMPTY : terms.iterator();
    while (each.next() != null) {
      counts.put(each.term().utf8ToString(), each.docFreq());
    }
    languages = counts.keySet().stream().sorted(Comparator.comparing(l -> -counts.get(l))).toList();
  }

  float averageLength(String field) {
    return averageLengths.computeIfAbsent(field, this::measure);
  }

  private float measure(String field) {
    try {
      return (float) reader.getSumTotalTermFreq(field) / Math.max(1, reader.getDocCount(field));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Reads every file and throws if a checksum is wrong. */
  public void verify() throws IOException {
    for (LeafReaderContext leaf : reader.leaves()) {
      leaf.reader().checkIntegrity();
    }
  }

  public void close() throws IOException {
    reader.close();
  }
}
