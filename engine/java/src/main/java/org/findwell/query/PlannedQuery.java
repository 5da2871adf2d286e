package org.findwell.query;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.Query;
import org.findwell.analysis.Analysis;
import org.findwell.index.Snapshot;

/**
 * A plan's clauses, analysed, looked up and weighed, and the Lucene query for each source. Rarity
 * is counted over all fields and sources, so that their scores can be compared.
 */
public final class PlannedQuery {
  private static final int LEAST_BUFFER_BYTES =
      Segment.MOST_OPEN_TERMS * MemoryBudget.POSTINGS_BYTES;
  private static final int MOST_BUFFER_BYTES = 256 << 10;

  /** So little that even the poorest match of the word itself scores more. */
  private static final float ALTERNATIVE_WEIGHT = 0.001f;

  /** Among other words, a compound must count for clearly more than no match. */
  private static final float COMPOUND_WEIGHT = 0.25f;

  public final Plan plan;
  public final Analysis analysis;
  public final String mainLanguage;
  public final Deadline deadline;
  public final List<TableSearcher> searchers = new ArrayList<>();
  public final List<Segment> segments = new ArrayList<>();
  public final List<QueryTerm> terms = new ArrayList<>();
  public final boolean onlyStopWords;
  public final Neighbours neighbours;

  public PlannedQuery(
      Plan plan, Snapshot[] snapshots, Analysis analysis, Deadline deadline, MemoryBudget budget)
      throws IOException {
    this.plan = plan;
    this.analysis = analysis;
    this.deadline = deadline;
    int bufferBytes = reserve(budget);
    FilterQueries filters = new FilterQueries(budget);
    for (int s = 0; s < plan.sources().size(); s++) {
      var searcher =
          new TableSearcher(s, plan.sources().get(s), plan.page(), snapshots[s], deadline, filters);
      searchers.add(searcher);
      for (LeafReaderContext leaf : searcher.getLeafContexts()) {
        segments.add(new Segment(segments.size(), searcher, leaf, bufferBytes));
        searcher.segments.add(segments.getLast());
      }
    }
    List<String> languages = languages(Arrays.copyOf(snapshots, searchers.size()));
    mainLanguage = languages.isEmpty() ? "" : languages.getFirst();
    for (Plan.Clause clause : plan.clauses()) {
      terms.add(new QueryTerm(clause, analysis, budget, mainLanguage, segments.size()));
    }
    List<String> stopLanguages = stopLanguages(languages);
    onlyStopWords = stopLanguages.contains(mainLanguage);
    for (QueryTerm term : terms) {
      for (Segment segment : segments) {
        deadline.check();
        term.lookUp(segment, stopLanguages);
      }
    }
    weigh();
    neighbours = new Neighbours(this, snapshots);
  }

  /** Returns what one expansion may take in one field: less, the more there are. */
  private int reserve(MemoryBudget budget) {
    int fields = 0;
    long sids = 0;
    for (Plan.Source source : plan.sources()) {
      fields = Math.max(fields, source.fields().size());
      for (Plan.Field field : source.fields()) {
        sids += field.sids() == null ? 0 : field.sids().size();
      }
    }
    long expansions = 0;
    for (Plan.Clause clause : plan.clauses()) {
      Plan.Mode mode = clause.mode();
      if (mode == Plan.Mode.prefix || mode == Plan.Mode.fuzzy || mode == Plan.Mode.part) {
        expansions += clause.field() == null ? fields : 1;
      }
    }
    long share = MemoryBudget.MOST_BYTES / 4;
    int bufferBytes =
        Math.clamp(share / Math.max(1, expansions), LEAST_BUFFER_BYTES, MOST_BUFFER_BYTES);
    budget.reserve(expansions * bufferBytes, "Phrase");
    long perField = (long) plan.clauses().size() * MemoryBudget.POSTINGS_BYTES;
    // Few of a long phrase's words are in every field, and no length is refused here.
    budget.reserve(Math.min(share, perField * fields), "Phrase");
    budget.reserve(perField / 2 * sids, "Sources");
    return bufferBytes;
  }

  /** Those of the largest table first, and its commonest first. */
  private static List<String> languages(Snapshot[] snapshots) {
    if (snapshots.length == 1) {
      return snapshots[0].languages;
    }
    return Arrays.stream(snapshots)
        .sorted(Comparator.comparingInt(snapshot -> -snapshot.reader.numDocs()))
        .flatMap(snapshot -> snapshot.languages.stream())
        .distinct()
        .toList();
  }

  /** Those in which the phrase holds nothing but stop words. */
  private List<String> stopLanguages(List<String> languages) throws IOException {
    List<String> found = new ArrayList<>();
    for (String language : languages) {
      boolean saysLittle = true;
      for (QueryTerm term : terms) {
        boolean isTyped = !term.isProhibited() && term.clause.insteadOf() == null;
        saysLittle &= !isTyped || term.saysLittleIn(language);
      }
      if (saysLittle) {
        found.add(language);
      }
    }
    return found;
  }

  /** Scores are scaled to the best, so a lone term's rarity cancels out and is not counted. */
  private void weigh() throws IOException {
    List<QueryTerm> scored = new ArrayList<>(terms);
    scored.removeIf(term -> term.isProhibited() || term.clause.insteadOf() != null);
    boolean compares = scored.size() > 1 && plan.count() > 0;
    long visible = 0;
    for (TableSearcher searcher : compares ? searchers : List.<TableSearcher>of()) {
      visible += searcher.visibleCount();
    }
    for (QueryTerm term : scored) {
      double rarity = term.clause.rarity();
      if (rarity == 0 && compares) {
        long documents = Math.min(visible, Math.max(documents(term), stopWordDocuments(term)));
        rarity = Math.log(1 + (visible - documents + 0.5) / (documents + 0.5));
      }
      term.weight = (float) (rarity == 0 ? 1 : rarity) * term.clause.weight();
    }
    for (QueryTerm term : terms) {
      if (term.clause.insteadOf() != null) {
        QueryTerm typed = terms.get(term.clause.insteadOf());
        term.preferred = Lookups.of(this, typed).exists() ? typed : null;
        boolean isTelling = compares && term.clause.mode() == Plan.Mode.part;
        term.weight = typed.weight * (term.isAlternative() ? shareOf(isTelling) : 1);
      }
    }
  }

  /** What an alternative weighs against the word that was typed. */
  public static float shareOf(boolean isCompoundAmongWords) {
    return isCompoundAmongWords ? COMPOUND_WEIGHT : ALTERNATIVE_WEIGHT;
  }

  /** How many of the records that the caller may see hold the term. */
  public long documents(QueryTerm term) throws IOException {
    if (term.documents < 0) {
      long count = 0;
      for (Segment segment : segments) {
        count += countVisible(segment, term.matches(segment));
      }
      term.documents = count;
    }
    return term.documents;
  }

  /** What a record with all the words could score. Those that no record has are not missed. */
  public float weightOfPhrase() throws IOException {
    float sum = 0;
    for (QueryTerm term : terms) {
      boolean counts = !term.isAlternative() && (onlyStopWords || !term.isMinor());
      sum += counts && term.documents != 0 ? term.weight : 0;
    }
    return sum > 0 ? sum : 1;
  }

  /** A stop word matches only the few fields that keep it, which must not make it seem rare. */
  private long stopWordDocuments(QueryTerm term) throws IOException {
    long count = 0;
    for (Segment segment : segments) {
      boolean dropped = false;
      for (String language : segment.snapshot.languages) {
        dropped |= term.isStopWordIn(language);
      }
      count += dropped ? countVisible(segment, term.asTyped(segment)) : 0;
    }
    return count;
  }

  private static long countVisible(Segment segment, TermLookup[] lookups) throws IOException {
    return DocumentCounter.count(segment, lookups, segment.searcher.visible(segment));
  }

  /** Whether its matches have scores; otherwise it lists what the filters select. */
  public boolean hasScores() {
    return terms.stream().anyMatch(term -> !term.isProhibited());
  }

  /** Whether the first pass's scores can be other than the words'. */
  public boolean isSteered() {
    for (Plan.Source source : plan.sources()) {
      if (source.pins() != null || Boosts.mayApply(source, plan.page())) {
        return true;
      }
    }
    return false;
  }

  /** Whether it takes positions to tell a match, as for a quotation or sub-ids. */
  public boolean readsPositions() {
    for (QueryTerm term : terms) {
      if (term.isSeveralWords()) {
        return true;
      }
    }
    for (Plan.Source source : plan.sources()) {
      for (Plan.Field field : source.fields()) {
        if (field.sids() != null) {
          return true;
        }
      }
    }
    return false;
  }

  /** About how many postings its terms have. */
  public long cost() {
    long cost = 0;
    for (QueryTerm term : terms) {
      for (Segment segment : segments) {
        cost += WordScorer.cost(term.matches(segment));
      }
    }
    return cost;
  }

  public Query query(TableSearcher searcher) throws IOException {
    BooleanQuery.Builder query = new BooleanQuery.Builder();
    boolean hasRequired = false;
    for (QueryTerm term : terms) {
      boolean isRequired = term.isRequired(onlyStopWords);
      hasRequired |= isRequired;
      Occur occur = isRequired ? Occur.MUST : term.isProhibited() ? Occur.MUST_NOT : Occur.SHOULD;
      if (term.clause.insteadOf() == null) {
        query.add(withAlternatives(term), occur);
      }
    }
    if (!hasScores()) {
      query.add(MatchAllDocsQuery.INSTANCE, isSteered() ? Occur.MUST : Occur.FILTER);
    } else if (!hasRequired) {
      query.setMinimumNumberShouldMatch(1);
      if (neighbours.in(searcher) != null) {
        query.add(neighbours.in(searcher), Occur.SHOULD);
      }
    }
    if (searcher.source.pins() != null) {
      query = Pins.added(searcher.source.pins(), query.build());
    }
    searcher.addFilters(query);
    return query.build();
  }

  Query withAlternatives(QueryTerm typed) {
    BooleanQuery.Builder either = null;
    for (int t = terms.size() - 1; terms.get(t).clause.insteadOf() != null; t--) {
      if (terms.get(terms.get(t).clause.insteadOf()) == typed) {
        either = either != null ? either : new BooleanQuery.Builder();
        either.add(new WordQuery(terms.get(t)), Occur.SHOULD);
      }
    }
    Query word = new WordQuery(typed);
    return either == null ? word : either.add(word, Occur.SHOULD).build();
  }
}
