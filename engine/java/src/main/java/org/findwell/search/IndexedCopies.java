package org.findwell.search;

import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.PostingsEnum;
import org.findwell.index.Fingerprint;
import org.findwell.index.Layout;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.query.QueryTerm;
import org.findwell.query.TermLookup;
import org.findwell.rank.Match;

/** Reads what folding needs from the indexes in this process. */
final class IndexedCopies extends Copies {
  private final PlannedQuery query;
  private final boolean isLate;

  /** `isLate` tells that the search has passed its deadline. */
  IndexedCopies(PlannedQuery query, boolean isLate) {
    this.query = query;
    this.isLate = isLate;
  }

  @Override
  void readFingerprints(List<Match> matches, BiConsumer<Match, Fingerprint> reader)
      throws IOException {
    Match.bySegment(
        matches,
        batch -> {
          BinaryDocValues stored = DocValues.getBinary(batch.segment().reader, Layout.FINGERPRINT);
          for (Match match : batch.matches()) {
            if (stored.advanceExact(match.doc)) {
              reader.accept(match, Fingerprint.read(stored.binaryValue()));
            }
          }
        });
  }

  @Override
  List<Plan.Column> identifying(int source) {
    return query.plan.sources().get(source).identifying();
  }

  @Override
  boolean holdsMore(Match other, Match hit) throws IOException {
    for (QueryTerm term : query.terms.size() < 2 || isLate ? List.<QueryTerm>of() : query.terms) {
      boolean isWord = !term.isMinor() && !term.isAlternative();
      if (isWord && !holds(hit, term) && holds(other, term)) {
        return true;
      }
    }
    return false;
  }

  private static boolean holds(Match match, QueryTerm term) throws IOException {
    int[] only = {match.doc};
    for (TermLookup lookup : term.matches(match.segment)) {
      if (lookup != null && lookup.open(PostingsEnum.NONE, only).isIn(match.doc)) {
        return true;
      }
    }
    return false;
  }
}
