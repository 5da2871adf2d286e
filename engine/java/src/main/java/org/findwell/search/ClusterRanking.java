package org.findwell.search;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.lucene.util.BytesRef;
import org.findwell.index.Fingerprint;
import org.findwell.query.Pins;
import org.findwell.query.Plan;
import org.findwell.rank.Match;
import org.findwell.rank.NamedScores;
import org.findwell.rank.Rescorer;
import org.findwell.rank.Signal;
import org.findwell.search.TopMatches.Group;

/** Folds, ranks and pages the matches that OpenSearch has found, as SearchTask does its own. */
final class ClusterRanking {
  /** engine/opensearch/hits.py says what each part means. */
  record Hit(
      int source,
      long version,
      float score,
      Integer pin,
      Map<Integer, Float> scores,
      Double rank,
      Double date,
      Float listed,
      long group,
      String fingerprint,
      String vectors,
      Double similarity,
      double[] signals,
      List<Match.Contribution> parts) {}

  /** The first `window` of the hits are ranked. */
  record Found(
      Plan plan, List<NamedScores.Measure> measures, boolean[] minor, List<Hit> hits, int window) {}

  private final Plan plan;
  private final Map<Match, Hit> hits = new IdentityHashMap<>();
  private final Map<Match, BitSet> held = new IdentityHashMap<>();
  private final List<Match> matches = new ArrayList<>();
  private final NamedScores scores;
  private int window;

  ClusterRanking(Found found) {
    plan = found.plan;
    window = found.window;
    List<NamedScores.Scored> scored = new ArrayList<>();
    for (Hit hit : found.hits) {
      matches.add(match(hit));
      hits.put(matches.getLast(), hit);
      var own = hit.scores == null ? Map.<Integer, Float>of() : hit.scores;
      scored.add(new NamedScores.Scored(matches.getLast(), own, hit.listed));
    }
    scores = new NamedScores(plan, found.measures, found.minor, scored.subList(0, window));
    for (NamedScores.Scored each : scored) {
      if (hits.get(each.match()).scores != null) {
        held.put(each.match(), scores.read(each));
      }
    }
    // Folding can bring up matches that were not measured. They count as the window's last.
    double least = Double.MAX_VALUE;
    for (Match match : matches.subList(0, window)) {
      least = match.pinned ? least : Math.min(least, match.signals[Signal.frequency.ordinal()]);
    }
    for (Match match : matches.subList(window, matches.size())) {
      if (hits.get(match).scores == null && hits.get(match).signals == null) {
        match.signals[Signal.frequency.ordinal()] = least == Double.MAX_VALUE ? 0 : least;
      }
    }
  }

  private Match match(Hit hit) {
    Match match = new Match();
    match.source = hit.source;
    match.version = hit.version;
    match.pinned = hit.pin != null;
    match.score = match.pinned ? Pins.score(hit.pin) : hit.score;
    match.group = hit.group;
    match.signals = hit.signals != null ? hit.signals : Signal.none();
    if (plan.page().explain()) {
      match.parts = new ArrayList<>(hit.parts == null ? List.of() : hit.parts);
    }
    if (hit.rank != null) {
      match.signals[Signal.rank.ordinal()] = plan.sources().get(hit.source).popularity(hit.rank);
    }
    if (hit.date != null) {
      match.signals[Signal.date.ordinal()] = hit.date;
    }
    if (hit.vectors != null) {
      byte[] vectors = Base64.getDecoder().decode(hit.vectors);
      match.compare(plan.meaning().bytes(), vectors, hit.similarity);
    }
    return match;
  }

  TopMatches answer() throws IOException {
    TopMatches answer = new TopMatches();
    Copies copies = new FingerprintedHits();
    List<Match> left = plan.fold() ? folded(copies) : matches;
    answer.folded = matches.size() - left.size();
    left.subList(window, left.size()).forEach(Match::keepOnlyFrequency);
    answer.matches = new Rescorer(plan.page(), left, window, 0, scores.pairScale()).page();
    answer.terms = scores.terms;
    if (plan.collapse() != null || copies.foldedAny(answer.matches)) {
      answer.groups =
          answer.matches.stream().map(it -> new Group(it.group, null, copies.of(it))).toList();
    }
    return answer;
  }

  /** A hit from past the window is ranked as the best of its copies within it. */
  private List<Match> folded(Copies copies) throws IOException {
    List<Match> left = copies.fold(matches.subList(0, Math.min(Copies.DEPTH, matches.size())));
    Map<Long, Match> standsFor = new HashMap<>();
    for (Match hit : left) {
      for (long copy : copies.of(hit) == null ? new long[0] : copies.of(hit)) {
        standsFor.put(copy, hit);
      }
    }
    List<Match> own = matches.subList(0, window);
    List<Match> ordered = new ArrayList<>();
    for (Match match : own) {
      boolean mayBeCopy = hits.get(match).fingerprint != null;
      Match hit = mayBeCopy ? standsFor.getOrDefault(match.version, match) : match;
      boolean takesOver = hit != match && !own.contains(hit) && !ordered.contains(hit);
      if (takesOver) {
        hit.takeSignalsOf(match);
      }
      if (takesOver || hit == match) {
        ordered.add(hit);
      }
    }
    window = ordered.size();
    left.removeAll(new HashSet<>(ordered));
    ordered.addAll(left);
    ordered.addAll(matches.subList(Math.min(Copies.DEPTH, matches.size()), matches.size()));
    return ordered;
  }

  /** Their fingerprints stand for the identifying fields too. */
  private final class FingerprintedHits extends Copies {
    @Override
    void readFingerprints(List<Match> compared, BiConsumer<Match, Fingerprint> reader) {
      for (Match match : compared) {
        if (hits.get(match).fingerprint instanceof String encoded) {
          reader.accept(match, Fingerprint.read(new BytesRef(Base64.getDecoder().decode(encoded))));
        }
      }
    }

    @Override
    List<Plan.Column> identifying(int source) {
      return List.of();
    }

    /** One that was not measured is taken to lack what its lower score suggests. */
    @Override
    boolean holdsMore(Match other, Match hit) {
      BitSet more = (BitSet) held.getOrDefault(other, new BitSet()).clone();
      boolean isMeasured = matches.indexOf(hit) < window && held.containsKey(hit);
      if (isMeasured) {
        more.andNot(held.get(hit));
      }
      return more.stream().filter(scores::isWord).count() > (isMeasured ? 0 : 1);
    }
  }
}
