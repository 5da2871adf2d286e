package org.findwell.rank;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.findwell.query.Plan;

/** Mixes the rankers' values by their shares, and picks the page. */
public final class Rescorer {
  /** How many matches are ranked. The rest keep their first order, so that pages agree. */
  public static final int WINDOW = 100;

  private final Plan.Page page;
  private final List<Match> matches;
  private final List<Match> window;
  private final Ranker[] rankers;
  private final double[] shares;
  private final Scales scales;

  /**
   * `matches` are in the first pass's order, of which the first `ranked` are the window. `best` is
   * the highest score of any match.
   */
  public Rescorer(Plan.Page page, List<Match> matches, int ranked, double best, double pairScale) {
    this.page = page;
    this.matches = matches;
    window = matches.subList(0, Math.min(ranked, matches.size()));
    rankers = new Ranker[page.shares().size()];
    shares = new double[rankers.length];
    int r = 0;
    for (Map.Entry<String, Double> share : page.shares().entrySet()) {
      rankers[r] = Ranker.valueOf(share.getKey());
      shares[r++] = share.getValue();
    }
    scales = new Scales(best, pairScale, page.halfLife());
  }

  /**
   * Reads the signals that decide the page. That is the whole window's, since any match may set a
   * scale, and finding bounds that rule a match out costs more than reading its positions.
   */
  public void measure(SignalReader reader) throws IOException {
    if (page.start() < WINDOW) {
      Match.bySegment(window, reader::read);
    }
    if (page.explain()) {
      Match.bySegment(ordered(), reader::explainFrequency);
    }
  }

  /** The page's matches, with their points. */
  public List<Match> page() {
    List<Match> shown = ordered();
    for (Match match : shown) {
      match.points = new double[rankers.length];
      Arrays.setAll(match.points, r -> points(match, r));
      if (match.parts != null) {
        match.parts = inPoints(match.parts, 1 - match.discount);
      }
    }
    return shown;
  }

  private List<Match> ordered() {
    List<Match> order = new ArrayList<>(matches);
    for (Match match : window) {
      scales.include(match.signals);
    }
    if (page.shares().containsKey(Ranker.Semantic.name())) {
      SemanticScorer.score(window, this::byWords);
    }
    if (page.reorder()) {
      for (Match match : window) {
        match.mixed = match.pinned ? Double.MAX_VALUE : mix(match) * match.boost;
      }
      order.subList(0, window.size()).sort((a, b) -> Double.compare(b.mixed, a.mixed));
      Match.collapse(order);
    }
    return order.subList(Math.min(page.start(), order.size()), Math.min(page.end(), order.size()));
  }

  private double mix(Match match) {
    double sum = 0;
    for (int r = 0; r < rankers.length; r++) {
      sum += points(match, r);
    }
    return sum;
  }

  /** The points of the rankers other than Semantic, or where it is alone those of the first pass. */
  private double byWords(Match match) {
    return rankers.length == 1
        ? Ranker.Frequency.value(match.signals, scales)
        : mix(match) - points(match, Arrays.asList(rankers).indexOf(Ranker.Semantic));
  }

  private double points(Match match, int r) {
    return (1 - match.discount) * shares[r] * rankers[r].value(match.signals, scales);
  }

  private List<Match.Contribution> inPoints(List<Match.Contribution> parts, double kept) {
    List<Match.Contribution> scaled = new ArrayList<>();
    for (Match.Contribution part : parts) {
      Double share = page.shares().get(Ranker.of(part.signal()).name());
      if (share != null) {
        double points = kept * share * scales.scaled(part.signal(), part.value());
        scaled.add(
            new Match.Contribution(part.signal(), part.term(), part.next(), part.field(), points));
      }
    }
    return scaled;
  }
}
