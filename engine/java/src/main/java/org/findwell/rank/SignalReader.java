package org.findwell.rank;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.util.BytesRef;
import org.findwell.index.Layout;
import org.findwell.query.Cursor;
import org.findwell.query.FieldWeight;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.query.QueryTerm;
import org.findwell.query.Segment;
import org.findwell.query.Spans;
import org.findwell.query.TermLookup;

/**
 * Measures the signals that the wanted rankers read. docs/ranking.md gives the reason for the
 * constants.
 */
public final class SignalReader {
  private static final int REACH = 8;
  private static final float TOP_WORDS = 20;
  private static final int NAME_WORDS = 4;

  /** Words alone give a section less, so one that scores this has the phrase for its name. */
  private static final float NAMED_SECTION = 0.6f;

  /** Two terms that follow each other in the phrase, `gap` words apart. */
  private record Pair(int first, int second, int gap, float weight) {}

  private final PlannedQuery query;
  private final Plan plan;
  private final List<QueryTerm> terms;
  private final List<Pair> pairs = new ArrayList<>();
  private final boolean[] minor;

  public SignalReader(PlannedQuery query) throws IOException {
    this.query = query;
    plan = query.plan;
    terms = query.terms;
    minor = new boolean[terms.size()];
    for (int t = 0; t < minor.length; t++) {
      minor[t] = !query.onlyStopWords && terms.get(t).isMinor();
    }
    int[] sequence = wants(Ranker.Distance) ? plan.sequence() : new int[0];
    int previous = -1;
    for (int i = 0; i < sequence.length; i++) {
      if (!minor[sequence[i]]) {
        if (previous >= 0 && sequence[previous] != sequence[i]) {
          float weight = Math.min(rarity(sequence[previous]), rarity(sequence[i]));
          pairs.add(new Pair(sequence[previous], sequence[i], i - previous, weight));
        }
        previous = i;
      }
    }
  }

  /** How much all terms weigh for each unit that all pairs weigh, which puts both on one scale. */
  public double pairScale() throws IOException {
    if (pairs.isEmpty()) {
      return 0;
    }
    double ofTerms = 0;
    for (int t = 0; t < terms.size(); t++) {
      QueryTerm term = terms.get(t);
      boolean isWord = counts(t) && !minor[t] && !term.isAlternative();
      ofTerms += isWord && query.documents(term) > 0 ? term.weight : 0;
    }
    double ofPairs = 0;
    for (Pair pair : pairs) {
      ofPairs += pair.weight;
    }
    return ofTerms / ofPairs;
  }

  /** Gives each match the signals that the first pass has found. */
  public void prepare(List<Match> matches) {
    for (Match match : matches) {
      match.signals = Signal.none();
      match.signals[Signal.frequency.ordinal()] = match.score;
      match.discount = 0;
      match.vector = null;
      match.parts = plan.page().explain() ? new ArrayList<>() : null;
    }
  }

  void read(Match.Batch batch) throws IOException {
    Segment segment = batch.segment();
    FieldCursors[] matched = FieldCursors.withPositions(query, batch);
    FieldCursors[] asTyped = new FieldCursors[terms.size()];
    for (int t = 0; t < matched.length; t++) {
      QueryTerm term = terms.get(t);
      // In a short phrase a stop word is part of a name; in a long one it is noise.
      boolean isNoise = minor[t] && plan.sequence().length > NAME_WORDS;
      boolean isUnused = term.isAlternative() && matched[t].fields.length == 0;
      if (wants(Ranker.Exact) && counts(t) && !isNoise && !isUnused) {
        asTyped[t] =
            term.matchesAsTyped()
                ? matched[t]
                : new FieldCursors(batch, term.asTyped(segment), PostingsEnum.FREQS);
      }
    }
    boolean locates = wants(Ranker.Location);
    double[] byField = new double[segment.source.fields().size()];
    var sections = wants(Ranker.Section) ? new SectionScorer(query, batch, matched) : null;
    if (wants(Ranker.PageRank)) {
      readNumbers(batch, Signal.rank, segment.source.rank());
    }
    if (wants(Ranker.Exact)) {
      readWholeValues(batch);
    }
    for (Match match : batch.matches()) {
      if (sections != null) {
        readSection(match, sections);
      }
      for (Pair pair : pairs) {
        readDistance(match, pair, matched[pair.first], matched[pair.second], byField);
      }
      for (int t = 0; t < matched.length; t++) {
        if (asTyped[t] != null) {
          readFrequency(match, Signal.exact, t, asTyped[t], byField);
        }
        if (locates && counts(t)) {
          readLocation(match, t, matched[t], segment.source.fields());
        }
      }
      if (plan.meaning() != null) {
        SemanticScorer.measure(match, query.neighbours.chunks(match.source, match.version));
        match.holdsNames = holdsNames(match, matched);
      }
    }
    if (wants(Ranker.Freshness)) {
      readNumbers(batch, Signal.date, segment.source.date());
    }
    if (terms.stream().anyMatch(QueryTerm::isAlternative)) {
      keepAlternativesBelow(batch);
    }
  }

  private boolean holdsNames(Match match, FieldCursors[] matched) throws IOException {
    boolean holdsAny = false;
    for (int t : plan.meaning().names()) {
      boolean holds = false;
      for (int f : matched[t].fields) {
        holds |= matched[t].at(f, match.doc) != null;
      }
      if (!holds && !minor[t]) {
        return false;
      }
      holdsAny |= holds;
    }
    return holdsAny;
  }

  /** Neither rank nor date may lift a record that holds only alternatives above the word itself. */
  private void keepAlternativesBelow(Match.Batch batch) throws IOException {
    int[] docs = batch.docs();
    for (QueryTerm term : terms) {
      docs = term.isAlternative() ? docs : term.lackingAmong(batch.segment(), docs);
    }
    for (Match match : batch.matches()) {
      if (Arrays.binarySearch(docs, match.doc) >= 0) {
        dropRankAndDate(match);
      }
    }
  }

  static void dropRankAndDate(Match match) {
    match.signals[Signal.rank.ordinal()] = 0;
    match.signals[Signal.date.ordinal()] = Signal.NEVER;
  }

  /** Accounts for the first pass's score by term and field. */
  void explainFrequency(Match.Batch batch) throws IOException {
    double[] byField = new double[batch.segment().source.fields().size()];
    for (int t = 0; t < terms.size(); t++) {
      TermLookup[] lookups = terms.get(t).matches(batch.segment());
      FieldCursors cursors = new FieldCursors(batch, lookups, PostingsEnum.FREQS);
      for (Match match : counts(t) ? batch.matches() : new Match[0]) {
        readFrequency(match, Signal.frequency, t, cursors, byField);
      }
    }
  }

  private boolean wants(Ranker ranker) {
    return plan.page().shares().containsKey(ranker.name());
  }

  private boolean counts(int t) {
    return terms.get(t).weight > 0;
  }

  private float rarity(int t) {
    return terms.get(t).weight / terms.get(t).clause.weight();
  }

  private void readFrequency(
      Match match, Signal signal, int t, FieldCursors cursors, double[] byField)
      throws IOException {
    query.deadline.tick();
    for (int f : cursors.fields) {
      Cursor cursor = cursors.at(f, match.doc);
      byField[f] = cursor == null ? 0 : (double) cursor.frequency() * cursors.weight(f, match.doc);
    }
    addSaturated(match, signal, t, -1, terms.get(t).weight, cursors.fields, byField);
  }

  private static void readSection(Match match, SectionScorer sections) throws IOException {
    boolean isDivided = sections.read(match.doc);
    boolean isNamed = Signal.whole.of(match.signals) > 0;
    setSection(match, isDivided ? sections.best() : sections.ofWhole(match, isNamed), isDivided);
    match.discount = isDivided ? sections.discount() : 0;
  }

  static void setSection(Match match, double score, boolean isDivided) {
    match.signals[Signal.section.ordinal()] =
        SectionScorer.byPopularity(score, Signal.rank.of(match.signals));
    match.hasNamedSection = isDivided && score >= NAMED_SECTION;
  }

  private void readDistance(
      Match match, Pair pair, FieldCursors firsts, FieldCursors seconds, double[] byField)
      throws IOException {
    query.deadline.tick();
    for (int f : firsts.fields) {
      Cursor first = firsts.at(f, match.doc);
      Cursor second = first == null ? null : seconds.at(f, match.doc);
      float close = second == null ? 0 : closeness(first.spans(), second.spans(), pair.gap);
      byField[f] = close == 0 ? 0 : close * firsts.weight(f, match.doc);
    }
    addSaturated(
        match, Signal.distance, pair.first, pair.second, pair.weight, firsts.fields, byField);
  }

  /** A term counts once, in the field where it stands highest for that field's weight. */
  private void readLocation(Match match, int t, FieldCursors cursors, List<Plan.Field> fields)
      throws IOException {
    query.deadline.tick();
    float best = 0;
    int bestField = 0;
    for (int f : cursors.fields) {
      Plan.Field field = fields.get(f);
      Cursor cursor = field.weight() > best ? cursors.at(f, match.doc) : null;
      if (cursor != null) {
        int position = field.top() ? 0 : cursor.firstPosition();
        float height = field.weight() / (1 + position / TOP_WORDS);
        bestField = height > best ? f : bestField;
        best = Math.max(best, height);
      }
    }
    add(match, Signal.location, t, -1, bestField, (double) terms.get(t).weight * best);
  }

  /** Sums 1/d² over the first term's occurrences, d being how far the second is from its place. */
  private static float closeness(Spans first, Spans second, int gap) {
    float sum = 0;
    int after = 0;
    for (int i = 0; i < first.size; i++) {
      while (after < second.size && second.first(after) < first.first(i)) {
        after++;
      }
      int distance = Integer.MAX_VALUE;
      if (after < second.size) {
        distance = Math.max(1, second.first(after) - first.last(i) - gap + 1);
      }
      if (after > 0) {
        distance = Math.min(distance, Math.max(1, first.first(i) - second.last(after - 1)) + 1);
      }
      if (distance <= REACH) {
        sum += 1f / (distance * distance);
      }
    }
    return sum;
  }

  /** The weight of the heaviest field with a value that is the phrase and nothing else. */
  private void readWholeValues(Match.Batch batch) throws IOException {
    Segment segment = batch.segment();
    List<Plan.Field> fields = segment.source.fields();
    for (String whole : plan.wholes()) {
      BytesRef term = Layout.noneTerm(whole);
      TermLookup[] lookups = new TermLookup[fields.size()];
      for (int f = 0; f < lookups.length; f++) {
        Plan.Field field = fields.get(f);
        if (!field.derived() && !field.byNameOnly()) {
          lookups[f] = segment.within(field, segment.find(Layout.NONE, field.name(), term));
        }
      }
      FieldCursors cursors = new FieldCursors(batch, lookups, PostingsEnum.NONE);
      for (Match match : batch.matches()) {
        int heaviest = -1;
        for (int f : cursors.fields) {
          if (cursors.at(f, match.doc) != null
              && (heaviest < 0 || fields.get(f).weight() > fields.get(heaviest).weight())) {
            heaviest = f;
          }
        }
        if (heaviest >= 0 && Signal.whole.of(match.signals) == 0) {
          add(match, Signal.whole, -1, -1, heaviest, fields.get(heaviest).weight());
        }
      }
    }
  }

  private static void readNumbers(Match.Batch batch, Signal signal, String field)
      throws IOException {
    LeafReader reader = batch.segment().reader;
    BinaryDocValues column =
        field == null ? null : reader.getBinaryDocValues(Layout.NUMBERS + field);
    for (Match match : column == null ? new Match[0] : batch.matches()) {
      double highest = Layout.extreme(column, match.doc, true);
      if (!Double.isNaN(highest)) {
        match.signals[signal.ordinal()] =
            signal == Signal.rank ? batch.segment().source.popularity(highest) : highest;
      }
    }
  }

  /** Saturates the fields' sum once, as BM25F does, and credits each with its proportion. */
  static double addSaturated(
      Match match, Signal signal, int t, int next, float weight, int[] fields, double[] byField) {
    double sum = 0;
    for (int f : fields) {
      sum += byField[f];
    }
    double whole = weight * FieldWeight.saturate(sum);
    if (signal != Signal.frequency) {
      match.signals[signal.ordinal()] += whole;
    }
    for (int f : match.parts == null ? new int[0] : fields) {
      if (byField[f] > 0) {
        match.parts.add(new Match.Contribution(signal, t, next, f, whole * byField[f] / sum));
      }
    }
    return whole;
  }

  static void add(Match match, Signal signal, int t, int next, int field, double value) {
    match.signals[signal.ordinal()] += value;
    if (value > 0 && match.parts != null) {
      match.parts.add(new Match.Contribution(signal, t, next, field, value));
    }
  }
}
