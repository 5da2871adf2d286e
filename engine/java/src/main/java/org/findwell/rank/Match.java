package org.findwell.rank;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.util.IOConsumer;
import org.findwell.query.Segment;

/** A record that matches, and what has been found out about it. */
public final class Match {

  /** What one term, or it and the `next`, added to a signal in one field. -1 is no term. */
  public record Contribution(Signal signal, int term, int next, int field, double value) {}

  /** The group of a match that has no value to collapse by, and so stands alone. */
  public static final long NO_GROUP = 0;

  /** Null for a match that OpenSearch found. */
  public Segment segment;

  public int doc;

  /** In the first pass it has pins and boosts in it. After that it is `ofWords`. */
  public float score;

  public float ofWords;
  public long group;
  public int source;
  public long version;
  public boolean pinned;

  /** The numbers of its source's boosts that apply, and their product. */
  public List<Integer> boosts = List.of();

  public double boost = 1;

  /** By Signal. */
  public double[] signals;

  /** Null unless the search is explained. Rescorer turns their values into points. */
  public List<Contribution> parts;

  /** That of its chunk nearest to the phrase; null if it has none yet. */
  byte[] vector;

  double similarity;

  /** Whether it has all the `names` of the plan's meaning. */
  public boolean holdsNames;

  boolean hasNamedSection;

  /** By ranker, in the order of the shares. */
  public double[] points;

  /** The part of its points that it loses for only listing the words. */
  double discount;

  /** The sum of the rankers' points. */
  double mixed;

  /** Whether the phrase is one of its values, or the name of one of its sections. */
  public boolean isNamed() {
    return hasNamedSection || Signal.whole.of(signals) > 0;
  }

  /** `vectors` are some of its chunks', in a row. `nearest` is its best cosine, or null. */
  public void compare(byte[] phrase, byte[] vectors, Double nearest) {
    SemanticScorer.measure(this, phrase, vectors, nearest);
  }

  public void takeSignalsOf(Match copy) {
    double rank = Signal.rank.of(signals);
    signals = copy.signals.clone();
    signals[Signal.rank.ordinal()] = Math.max(rank, Signal.rank.of(signals));
    parts = copy.parts;
    vector = copy.vector;
    similarity = copy.similarity;
    holdsNames = copy.holdsNames;
    hasNamedSection = copy.hasNamedSection;
    discount = copy.discount;
    boosts = copy.boosts;
    boost = copy.boost;
  }

  /** Past the window, nothing else earns points. */
  public void keepOnlyFrequency() {
    double frequency = Signal.frequency.of(signals);
    signals = Signal.none();
    signals[Signal.frequency.ordinal()] = frequency;
    discount = 0;
    if (parts != null) {
      parts.removeIf(part -> part.signal() != Signal.frequency);
    }
  }

  /** Ties go by source and version, which merges do not change, so that pages agree. */
  public static int byScore(Match a, Match b) {
    if (a.score != b.score) {
      return a.score > b.score ? -1 : 1;
    }
    return a.source != b.source ? a.source - b.source : Long.compare(a.version, b.version);
  }

  /** Leaves the first match of each group. */
  public static void collapse(List<Match> matches) {
    Set<Long> seen = new HashSet<>();
    matches.removeIf(match -> match.group != NO_GROUP && !seen.add(match.group));
  }

  /** Gives each segment its matches, in the order that cursors need. */
  public static void bySegment(List<Match> matches, IOConsumer<Batch> reader) throws IOException {
    long[] byDocument = new long[matches.size()];
    Arrays.setAll(byDocument, m -> (long) matches.get(m).doc << 32 | m);
    Arrays.sort(byDocument);
    Map<Segment, List<Match>> batches = new LinkedHashMap<>();
    for (long place : byDocument) {
      Match match = matches.get((int) place);
      batches.computeIfAbsent(match.segment, unused -> new ArrayList<>()).add(match);
    }
    for (List<Match> batch : batches.values()) {
      int[] docs = new int[batch.size()];
      Arrays.setAll(docs, m -> batch.get(m).doc);
      reader.accept(new Batch(batch.getFirst().segment, batch.toArray(new Match[0]), docs));
    }
  }

  /** Matches of one segment, in order of document. */
  public record Batch(Segment segment, Match[] matches, int[] docs) {}
}
