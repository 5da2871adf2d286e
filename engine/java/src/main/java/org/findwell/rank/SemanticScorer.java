package org.findwell.rank;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.lucene.util.VectorUtil;
import org.findwell.query.VectorSearcher.Chunk;

/** Gives the window its values for Semantic. docs/meaning.md gives the reason for each step. */
final class SemanticScorer {
  // A record that is near in several places is likelier to be about the phrase.
  private static final int NEAREST_CHUNKS = 3;
  private static final double PART_OF_THEIR_MEAN = 0.3;

  /** Two cosines that differ by less are one chunk's. */
  private static final double SAME_CHUNK = 1e-4;

  // Rocchio's feedback.
  private static final int FEEDBACK_RECORDS = 3;
  private static final double FEEDBACK_PART = 0.3;
  private static final int LEAST_FOR_FEEDBACK = 10;

  private SemanticScorer() {}

  /** `chunks` are the nearest first. */
  static void measure(Match match, List<Chunk> chunks) throws IOException {
    if (!chunks.isEmpty()) {
      match.vector = chunks.getFirst().vector();
      match.similarity = similarity(chunks.stream().map(it -> (double) it.similarity()));
    }
  }

  static void measure(Match match, byte[] phrase, byte[] vectors, Double nearest) {
    List<Double> cosines = new ArrayList<>();
    double best = -2;
    for (int at = 0; at + phrase.length <= vectors.length; at += phrase.length) {
      byte[] vector = Arrays.copyOfRange(vectors, at, at + phrase.length);
      cosines.add((double) VectorUtil.cosine(phrase, vector));
      if (cosines.getLast() > best) {
        best = cosines.getLast();
        match.vector = vector;
      }
    }
    if (nearest != null && nearest > best + SAME_CHUNK) {
      cosines.add(nearest);
    }
    cosines.sort(Comparator.reverseOrder());
    match.similarity = cosines.isEmpty() ? 0 : similarity(cosines.stream());
  }

  private static double similarity(Stream<Double> nearestFirst) {
    var nearest = nearestFirst.limit(NEAREST_CHUNKS).mapToDouble(it -> it).summaryStatistics();
    return (1 - PART_OF_THEIR_MEAN) * nearest.getMax() + PART_OF_THEIR_MEAN * nearest.getAverage();
  }

  /** `byWords` gives the other rankers' points, from 0 to 1. */
  static void score(List<Match> window, ToDoubleFunction<Match> byWords) {
    List<Match> known = window.stream().filter(it -> it.vector != null).toList();
    if (known.isEmpty()) {
      return;
    }
    double[] words = known.stream().mapToDouble(byWords).toArray();
    double[] values = scaled(known.stream().mapToDouble(it -> it.similarity).toArray());
    if (known.size() >= LEAST_FOR_FEEDBACK) {
      values = scaled(withFeedback(known, words, values));
    }
    for (int m = 0; m < values.length; m++) {
      set(known.get(m), values[m]);
    }
    Arrays.sort(values);
    for (Match match : window) {
      if (match.vector == null) { // it gets the value that keeps it in its place
        double own = byWords.applyAsDouble(match);
        long ahead = Arrays.stream(words).filter(it -> it > own).count();
        set(match, values[(int) Math.max(0, values.length - 1 - ahead)]);
      }
    }
    keepExactMatchesFirst(window);
  }

  /** Moves the phrase toward the records that words and meaning agree on. */
  private static double[] withFeedback(List<Match> known, double[] words, double[] values) {
    double most = Math.max(Arrays.stream(words).max().orElseThrow(), Double.MIN_NORMAL);
    Integer[] order = new Integer[known.size()];
    Arrays.setAll(order, m -> m);
    Arrays.sort(order, Comparator.comparingDouble(m -> -(words[m] / most + values[m])));
    double[] moved = new double[known.size()];
    for (int m = 0; m < moved.length; m++) {
      moved[m] = (1 - FEEDBACK_PART) * known.get(m).similarity;
      for (int r = 0; r < FEEDBACK_RECORDS; r++) {
        double cosine = VectorUtil.cosine(known.get(m).vector, known.get(order[r]).vector);
        moved[m] += FEEDBACK_PART * cosine / FEEDBACK_RECORDS;
      }
    }
    return moved;
  }

  private static double[] scaled(double[] values) {
    var range = Arrays.stream(values).summaryStatistics();
    double spread = range.getMax() - range.getMin();
    return Arrays.stream(values).map(it -> spread == 0 ? 1 : (it - range.getMin()) / spread).toArray();
  }

  /** No record is nearer than one that bears the phrase as its name, or holds the names in it. */
  private static void keepExactMatchesFirst(List<Match> window) {
    List<Match> holders = window.stream().filter(it -> it.holdsNames).toList();
    double lift = 1 - holders.stream().mapToDouble(SemanticScorer::get).max().orElse(1);
    holders.forEach(it -> set(it, get(it) + lift));
    window.stream().filter(Match::isNamed).forEach(it -> set(it, 1));
  }

  private static double get(Match match) {
    return Signal.semantic.of(match.signals);
  }

  private static void set(Match match, double value) {
    match.signals[Signal.semantic.ordinal()] = value;
  }
}
