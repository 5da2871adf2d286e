package org.findwell;

import java.io.IOException;
import org.apache.lucene.index.NumericDocValues;

/** What one occurrence in a field counts in BM25F: its weight, less in a longer text. */
final class FieldWeight {
  private final NumericDocValues lengths;
  private final float weight;
  private final float fixed;
  private final float perWord;

  FieldWeight(Segment segment, Plan.Field field, Lookup lookup, Plan.Tuning tuning)
      throws IOException {
    lengths = segment.reader.getNormValues(lookup.field());
    weight = field.weight();
    fixed = 1 - tuning.b();
    perWord = lengths == null ? 0 : tuning.b() / segment.snapshot.averageLength(lookup.field());
  }

  /** Must be asked about documents in order. */
  float in(int doc) throws IOException {
    return lengths != null && lengths.advanceExact(doc)
        ? weight / (fixed + perWord * lengths.longValue())
        : weight;
  }
}
