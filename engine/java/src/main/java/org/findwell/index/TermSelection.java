package org.findwell.index;

import org.apache.lucene.util.BytesRef;
import org.findwell.analysis.Analysis;

/** Which of a record's terms are indexed. Those that are not still take their positions. */
public interface TermSelection extends Analysis.Sieve {
  TermSelection ALL =
      new TermSelection() {
        @Override
        public boolean takes(Analysis.Word word) {
          return true;
        }

        @Override
        public boolean takes(BytesRef wholeValue) {
          return true;
        }
      };

  boolean takes(Analysis.Word word);

  boolean takes(BytesRef wholeValue);

  @Override
  default boolean mayTake(char first, char second, long letters) {
    return true;
  }
}
