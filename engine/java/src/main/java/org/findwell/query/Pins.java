package org.findwell.query;

import java.util.List;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BoostQuery;
import org.apache.lucene.search.ConstantScoreQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;
import org.findwell.index.Layout;

/**
 * A pinned record matches by its id, with a score that no words reach. So filters, counts, paging
 * and skipping treat it like any other match.
 */
public final class Pins {
  private static final float LOWEST_SCORE = 0x1p110f;
  private static final int MOST = 100;

  private Pins() {}

  /** That of the pin at this place in its list. */
  public static float score(int place) {
    return LOWEST_SCORE * (MOST - place);
  }

  public static boolean isPinned(float score) {
    return score >= LOWEST_SCORE;
  }

  /** Pinned matches in their order, before all others, which it does not tell apart. */
  public static int compare(float score, float other) {
    return isPinned(score) || isPinned(other) ? Float.compare(other, score) : 0;
  }

  /** What the words match, and these records. A prohibited word still rules one out. */
  static BooleanQuery.Builder added(List<String> ids, BooleanQuery words) {
    BooleanQuery.Builder query = new BooleanQuery.Builder().setMinimumNumberShouldMatch(1);
    query.add(words, Occur.SHOULD);
    for (int place = 0; place < ids.size(); place++) {
      Query record = new ConstantScoreQuery(new TermQuery(new Term(Layout.ID, ids.get(place))));
      query.add(new BoostQuery(record, score(place)), Occur.SHOULD);
    }
    words.getClauses(Occur.MUST_NOT).forEach(word -> query.add(word, Occur.MUST_NOT));
    return query;
  }
}
