package org.findwell.rank;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.findwell.index.SectionNames;
import org.findwell.query.FieldWeight;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;

/**
 * Turns the scores of OpenSearch's named queries into a match's signals. What each one measures is
 * decided in engine/opensearch/signals.py.
 */
public final class NamedScores {
  public enum Kind {
    idf,
    frequency,
    weighted,
    location,
    distance,
    typed,
    whole,
    name,
    boost
  }

  /** What the query of one number measures. `idfs` are the numbers of those to divide it by. */
  public record Measure(Kind kind, int[] terms, int field, int[] idfs) {}

  /** A hit's scores by number, and the share of its text that is listings, if it has sections. */
  public record Scored(Match match, Map<Integer, Float> scores, Float listed) {}

  /** In how many of the window's matches a term stands: at all, and as it was typed. */
  public static final class Term {
    double rarity;
    int holders;
    int typed;
  }

  /** By term: its frequency in the body, and whether it is in the title or near another. */
  private record Page(double[] frequencies, BitSet inTitle, BitSet together) {}

  private record Key(Kind kind, int term, int next) {}

  private static final double MOST_SATURATED = 0.999;

  // OpenSearch cannot tell a page's best section, so its words are estimated from the page's.
  private static final double OF_PAGE_FREQUENCY = 0.6;
  private static final double CHANCE_OF_MEETING = 0.4;

  public final Term[] terms;
  private final Plan plan;
  private final List<Measure> measures;
  private final boolean[] minor;
  private final double[] weights;
  private double wholePhrase;

  public NamedScores(Plan plan, List<Measure> measures, boolean[] minor, List<Scored> window) {
    this.plan = plan;
    this.measures = measures;
    this.minor = minor;
    terms = new Term[minor.length];
    weights = new double[minor.length];
    Arrays.setAll(terms, t -> new Term());
    count(window);
    for (int t = 0; t < terms.length; t++) {
      Plan.Clause clause = plan.clauses().get(t);
      if (clause.insteadOf() instanceof Integer typed) {
        boolean isPart = clause.mode() == Plan.Mode.part;
        weights[t] = weights[typed] * (isAlternative(t) ? PlannedQuery.shareOf(isPart) : 1);
      } else if (clause.occur() != Plan.Occur.prohibited) {
        terms[t].rarity = clause.rarity() > 0 ? clause.rarity() : Math.max(terms[t].rarity, 1e-3);
        weights[t] = terms[t].rarity * clause.weight();
      }
      wholePhrase += isWord(t) ? weights[t] : 0;
    }
    wholePhrase = wholePhrase > 0 ? wholePhrase : 1;
  }

  /** A term is as rare as it is in the field where most of the window has it. */
  private void count(List<Scored> window) {
    int[] hits = new int[measures.size()];
    double[] sums = new double[hits.length];
    for (Scored hit : window) {
      BitSet held = new BitSet();
      BitSet typed = new BitSet();
      hit.scores.forEach(
          (m, score) -> {
            hits[m]++;
            sums[m] += score;
            switch (measures.get(m).kind) {
              case frequency, weighted -> held.set(measures.get(m).terms[0]);
              case typed -> typed.set(measures.get(m).terms[0]);
              default -> {}
            }
          });
      held.stream().forEach(t -> terms[t].holders++);
      typed.stream().forEach(t -> terms[t].typed++);
    }
    int[] most = new int[terms.length];
    for (int m = 0; m < hits.length; m++) {
      for (int t : measures.get(m).kind == Kind.idf ? measures.get(m).terms : new int[0]) {
        if (hits[m] > most[t]) {
          most[t] = hits[m];
          terms[t].rarity = sums[m] / hits[m];
        }
      }
    }
    // A number or a whole value has no idf, and is seldom common.
    double rarest = Arrays.stream(terms).mapToDouble(it -> it.rarity).max().orElse(0);
    for (int t = 0; t < terms.length; t++) {
      if (most[t] == 0 && terms[t].holders > 0) {
        terms[t].rarity = Math.max(rarest, Math.log(1 + (double) window.size() / terms[t].holders));
      }
    }
  }

  private boolean isAlternative(int t) {
    return plan.clauses().get(t).insteadOf() instanceof Integer typed && terms[typed].holders > 0;
  }

  public boolean isWord(int t) {
    return terms[t].holders > 0 && !minor[t] && !isAlternative(t);
  }

  /** As SignalReader's. */
  public double pairScale() {
    double ofPairs =
        measures.stream()
            .filter(it -> it.kind == Kind.distance)
            .map(it -> new Key(it.kind, it.terms[0], it.terms[1]))
            .distinct()
            .mapToDouble(this::pairWeight)
            .sum();
    return ofPairs == 0 ? 0 : wholePhrase / ofPairs;
  }

  private double pairWeight(Key pair) {
    // No match shows how rare a word is that none has.
    double first = terms[pair.term].holders > 0 ? terms[pair.term].rarity : terms[pair.next].rarity;
    return terms[pair.next].holders > 0 ? Math.min(first, terms[pair.next].rarity) : first;
  }

  /** Returns the terms that the match holds. */
  public BitSet read(Scored hit) {
    Match match = hit.match;
    Plan.Source source = plan.sources().get(match.source);
    Map<Key, Map<Integer, Double>> byField = new LinkedHashMap<>();
    List<Map.Entry<Measure, Double>> names = new ArrayList<>();
    List<Integer> boosts = new ArrayList<>();
    for (var scored : hit.scores.entrySet()) {
      Measure measure = measures.get(scored.getKey());
      switch (measure.kind) {
        case idf -> {}
        case name -> {
          double frequency = withoutIdf(measure, scored.getValue(), hit.scores);
          names.add(Map.entry(measure, Math.min(1, frequency / SectionNames.FREQUENCY_OF_ONE)));
        }
        case boost -> boosts.add(measure.field);
        default -> {
          boolean isWeighted = measure.kind == Kind.weighted;
          int[] of = Arrays.copyOf(measure.terms, 2);
          Key key = new Key(isWeighted ? Kind.frequency : measure.kind, of[0], of[1]);
          double value = withoutIdf(measure, scored.getValue(), hit.scores);
          value *= isWeighted ? 1 : source.fields().get(measure.field).weight();
          var values = byField.computeIfAbsent(key, it -> new TreeMap<>());
          values.merge(measure.field, value, Double::sum);
        }
      }
    }
    boosts.sort(null);
    match.boosts = boosts;
    boosts.forEach(b -> match.boost *= source.boosts().get(b).factor());
    BitSet held = addSignals(match, byField);
    keepAlternativesBelow(match, held);
    if (plan.page().shares().containsKey(Ranker.Section.name())) {
      readSection(hit, names, byField);
    }
    match.holdsNames = plan.meaning() != null && holdsNames(held);
    return held;
  }

  /** BM25 is the idf times a saturated frequency. This gives that frequency back. */
  private static double withoutIdf(Measure measure, double score, Map<Integer, Float> scores) {
    if (measure.idfs == null) {
      return score;
    }
    double idf = Arrays.stream(measure.idfs).mapToDouble(m -> scores.getOrDefault(m, 0f)).sum();
    return FieldWeight.unsaturate(Math.min(MOST_SATURATED, score / idf));
  }

  private BitSet addSignals(Match match, Map<Key, Map<Integer, Double>> byField) {
    BitSet held = new BitSet();
    byField.forEach(
        (key, values) -> {
          int t = key.term;
          switch (key.kind) {
            case frequency -> {
              held.set(t);
              double whole = saturated(match, Signal.frequency, t, -1, weights[t], values);
              match.signals[Signal.frequency.ordinal()] += whole;
            }
            case typed -> {
              // A stop word has no frequency in the fields that drop it.
              var all = minor[t] ? values : byField.get(new Key(Kind.frequency, t, 0));
              saturated(match, Signal.exact, t, -1, weights[t], all == null ? values : all);
            }
            case distance ->
                saturated(match, Signal.distance, t, key.next, pairWeight(key), values);
            case location -> highest(match, Signal.location, t, weights[t], values);
            default -> highest(match, Signal.whole, -1, 1, values);
          }
        });
    return held;
  }

  private static double saturated(
      Match match, Signal signal, int t, int next, double weight, Map<Integer, Double> values) {
    int[] fields = values.keySet().stream().mapToInt(f -> f).toArray();
    double[] byField = new double[fields[fields.length - 1] + 1];
    values.forEach((f, value) -> byField[f] = value);
    return SignalReader.addSaturated(match, signal, t, next, (float) weight, fields, byField);
  }

  private static void highest(
      Match match, Signal signal, int t, double weight, Map<Integer, Double> values) {
    var best = values.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow();
    SignalReader.add(match, signal, t, -1, best.getKey(), weight * best.getValue());
  }

  private void keepAlternativesBelow(Match match, BitSet held) {
    if (!held.isEmpty() && held.stream().allMatch(this::isAlternative)) {
      SignalReader.dropRankAndDate(match);
    }
  }

  private boolean holdsNames(BitSet held) {
    int[] names = plan.meaning().names();
    return Arrays.stream(names).anyMatch(held::get)
        && Arrays.stream(names).allMatch(t -> held.get(t) || minor[t]);
  }

  private void readSection(
      Scored hit, List<Map.Entry<Measure, Double>> names, Map<Key, Map<Integer, Double>> byField) {
    Match match = hit.match;
    double ofPage = Signal.frequency.of(match.signals) / wholePhrase;
    if (hit.listed == null) {
      double score = SectionScorer.mix(ofPage, Signal.whole.of(match.signals) > 0 ? 1 : 0);
      SignalReader.setSection(match, score, false);
      return;
    }
    Plan.Source source = plan.sources().get(match.source);
    int title = SectionScorer.number(source.fields(), source.title());
    int body = SectionScorer.number(source.fields(), source.body());
    double[] frequencies = new double[terms.length];
    BitSet inTitle = new BitSet();
    for (int t = 0; t < terms.length; t++) {
      var values = byField.getOrDefault(new Key(Kind.frequency, t, 0), Map.of());
      inTitle.set(t, values.containsKey(title));
      frequencies[t] = OF_PAGE_FREQUENCY * values.getOrDefault(body, 0.0);
    }
    BitSet together = new BitSet();
    byField.forEach(
        (key, values) -> {
          if (key.kind == Kind.distance && values.containsKey(body)) {
            together.set(key.term);
            together.set(key.next);
          }
        });
    Page page = new Page(frequencies, inTitle, together);
    double best = section(page, new BitSet(), 0);
    double ofHeadline = 0;
    for (var name : names) {
      BitSet named = new BitSet();
      Arrays.stream(name.getKey().terms).forEach(named::set);
      boolean isWhole = named.isEmpty();
      named.set(0, isWhole ? terms.length : 0);
      double worth = name.getValue() * (isWhole ? 1 : share(named, inTitle));
      best = Math.max(best, section(page, named, worth));
      if (named.stream().allMatch(t -> inTitle.get(t) || !isWord(t))) {
        ofHeadline = Math.max(ofHeadline, worth);
      }
    }
    SignalReader.setSection(match, best, true);
    match.discount = SectionScorer.discount(hit.listed, ofHeadline);
  }

  /** The score of a section whose name has these terms, and is worth this much. */
  private double section(Page page, BitSet named, double worth) {
    double words = 0;
    double mostLost = 0;
    for (int t = 0; t < terms.length; t++) {
      double above = page.inTitle.get(t) ? SectionScorer.IN_TITLE : 0;
      above += named.get(t) && isWord(t) ? SectionScorer.IN_NAME : 0;
      double sure = weights[t] * FieldWeight.saturate(above);
      double more = weights[t] * FieldWeight.saturate(above + page.frequencies[t]) - sure;
      double lost = named.get(t) || page.together.get(t) ? 0 : more * (1 - CHANCE_OF_MEETING);
      words += sure + more - lost;
      mostLost = Math.max(mostLost, lost);
    }
    boolean isFree = named.isEmpty() && page.together.isEmpty(); // to be that of any one word
    return SectionScorer.mix((words + (isFree ? mostLost : 0)) / wholePhrase, worth);
  }

  private double share(BitSet named, BitSet inTitle) {
    double sum = 0;
    for (int t = 0; t < terms.length; t++) {
      sum += weights[t] * (named.get(t) ? 1 : inTitle.get(t) ? SectionScorer.NAMED_BY_TITLE : 0);
    }
    return SectionScorer.ofPhrase(sum / wholePhrase);
  }
}
