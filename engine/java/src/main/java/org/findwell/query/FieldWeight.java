package org.findwell.query;

import java.io.IOException;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.search.similarities.Similarity;

/**
 * What one occurrence in a field counts in BM25F: its weight, less in a longer text. As a SimScorer
 * it turns Lucene's impacts into bounds. docs/ranking.md gives the reason for the constants.
 */
public final class FieldWeight extends Similarity.SimScorer {
  static final double K1 = 1.2;
  private static final float B = 0.75f;
  private static final long NO_LENGTH = -1;

  private final NumericDocValues lengths;
  private final float weight;
  private final float perWord;

  public FieldWeight(Segment segment, Plan.Field field, TermLookup lookup) throws IOException {
    lengths = segment.reader.getNormValues(lookup.field());
    weight = field.weight();
    perWord = lengths == null ? 0 : B / segment.snapshot.averageLength(lookup.field());
  }

  /** BM25's saturation of a frequency that is already weighted and normalised for length. */
  public static double saturate(double frequency) {
    return frequency / (K1 + frequency);
  }

  public static double unsaturate(double saturated) {
    return K1 * saturated / (1 - saturated);
  }

  /** Must be asked about documents in order. */
  public float in(int doc) throws IOException {
    return ofLength(lengths != null && lengths.advanceExact(doc) ? lengths.longValue() : NO_LENGTH);
  }

  /** Reads the lengths of these documents at one go, for `ofLength`. */
  void readLengths(int count, int[] docs, long[] into) throws IOException {
    if (lengths != null) {
      lengths.longValues(count, docs, into, NO_LENGTH);
    }
  }

  float ofLength(long length) {
    return lengths == null || length == NO_LENGTH ? weight : weight / (1 - B + perWord * length);
  }

  @Override
  public float score(float frequency, long length) {
    return frequency * ofLength(length);
  }
}
