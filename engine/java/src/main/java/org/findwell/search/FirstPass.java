package org.findwell.search;

import static java.util.function.Predicate.not;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.search.Collector;
import org.apache.lucene.search.MultiCollector;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.TotalHitCountCollector;
import org.findwell.query.Deadline;
import org.findwell.query.MemoryBudget;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.query.TableSearcher;
import org.findwell.rank.Match;
import org.findwell.rank.Rescorer;
import org.findwell.search.TopMatches.Group;

/**
 * Runs the collectors: for the first matches, the total and the facets.
 *
 * <p>Where all matches must be counted, skipping to the best and then counting without scores is
 * faster than scoring all, unless a match takes reading positions, which would be done twice.
 */
final class FirstPass {
  /** Unless all matches are visited, counting stops once there are more than this. */
  static final int EXACT_TOTAL = 10_000;

  /** The most places in the window that go to further matches of the groups in it. */
  private static final int RUNNERS_UP = Rescorer.WINDOW / 2;

  final List<FacetCounter> facets = new ArrayList<>();
  private final PlannedQuery query;
  private final Plan plan;
  private final MemoryBudget budget;
  private final TopMatches answer;
  private final boolean byScore;

  /** The facets that count the search's own matches. */
  private final List<BatchCollector.Counter> counters = new ArrayList<>();

  private GroupCounter groups;
  private Copies copies;

  FirstPass(PlannedQuery query, MemoryBudget budget, TopMatches answer) {
    this.query = query;
    this.budget = budget;
    this.answer = answer;
    plan = query.plan;
    byScore = query.hasScores() && plan.sort().isEmpty();
    for (Plan.Facet facet : plan.facets()) {
      facets.add(FacetCounter.of(facet, facets.size(), query.deadline, budget));
      if (!facet.independent()) {
        counters.add(facets.getLast());
      }
    }
  }

  /** The first matches, in order. */
  List<Match> run() throws IOException {
    List<Match> matches = plan.collapse() == null ? collectMatches() : collectGroups();
    if (query.isSteered()) {
      answer.best = Steering.separate(query, matches, answer.best);
    }
    for (int f = 0; f < facets.size(); f++) {
      Plan.Facet facet = plan.facets().get(f);
      if (facet.independent()) {
        String field = facet.column().field();
        var wider = query.searchers.stream().map(each -> each.without(field)).toList();
        search(wider, List.of(new BatchCollector(List.of(facets.get(f)), query.deadline)));
      }
    }
    return matches;
  }

  /** One for each of these matches, or none if nothing stands for more than itself. */
  List<Group> groups(List<Match> shown) {
    if (groups != null) {
      return shown.stream().map(it -> new Group(it.group, groups.others(it), null)).toList();
    }
    if (copies != null && copies.foldedAny(shown)) {
      return shown.stream().map(it -> new Group(Match.NO_GROUP, null, copies.of(it))).toList();
    }
    return List.of();
  }

  private List<Match> collectMatches() throws IOException {
    boolean countsAll = plan.exactTotal() || !facets.isEmpty() || plan.count() == 0;
    boolean skips = byScore && (countsAll ? !query.readsPositions() : query.cost() > EXACT_TOTAL);
    boolean countsApart = plan.count() == 0 || countsAll && skips;
    int count = plan.fold() ? Copies.DEPTH : plan.count();
    MatchCollector first = collector(count, null, skips, countsAll ? 0 : EXACT_TOTAL);
    TotalHitCountCollector counter = new TotalHitCountCollector();
    if (plan.count() > 0) {
      search(query.searchers, countsApart ? List.of(first) : withCounters(first));
    }
    if (countsApart) {
      search(query.searchers, withCounters(counter));
    }
    List<Match> matches = withNeighbours(first.first());
    // How many are seen once the skipping has begun depends on hidden records too.
    long seen = byScore && !countsAll ? Math.min(first.total, EXACT_TOTAL + 1) : first.total;
    answer.total = countsApart ? Math.max(counter.getTotalHits(), matches.size()) : seen;
    answer.best = first.best;
    return plan.fold() ? folded(matches, skips, byScore && !countsAll) : matches;
  }

  /** Where copies took so many places that too few are left, the next matches follow as they are. */
  private List<Match> folded(List<Match> matches, boolean skips, boolean isCapped)
      throws IOException {
    copies = new IndexedCopies(query, answer.timedOut);
    List<Match> left = copies.fold(matches);
    int removed = matches.size() - left.size();
    if (left.size() < plan.count() && answer.total > Copies.DEPTH) {
      MatchCollector deeper = collector(plan.count() + removed, null, skips, 0);
      search(query.searchers, List.of(deeper));
      deeper.first().stream().skip(Copies.DEPTH).filter(not(this::isNeighbour)).forEach(left::add);
    }
    answer.total -= isCapped && answer.total > EXACT_TOTAL ? 0 : removed;
    return left.subList(0, Math.min(plan.count(), left.size()));
  }

  private List<Match> collectGroups() throws IOException {
    groups = new GroupCounter(plan.collapse(), query.deadline, budget);
    counters.add(groups);
    List<Match> matches = plan.count() > 0 ? collectLeaders() : List.of();
    if (plan.count() == 0) {
      search(query.searchers, withCounters());
    }
    try {
      groups.count(matches, plan.exactTotal() ? Long.MAX_VALUE : EXACT_TOTAL + 1);
    } catch (Deadline.Passed late) {
      answer.timedOut = true;
    }
    answer.total = Math.max(answer.total, groups.groups);
    return matches;
  }

  /** The first match of each of the first groups. It scores all, in the pass that counts them. */
  private List<Match> collectLeaders() throws IOException {
    MatchCollector leaders = collector(plan.count(), plan.collapse(), false, 0);
    MatchCollector best = collector(Rescorer.WINDOW, null, false, 0);
    search(query.searchers, byScore ? withCounters(leaders, best) : withCounters(leaders));
    List<Match> matches = leaders.first();
    answer.best = leaders.best;
    answer.total = matches.size();
    if (byScore) {
      addRunnersUp(matches, best.first());
    }
    return withNeighbours(matches);
  }

  /** Gives the last places of the window to those nearest in meaning that words left out of it. */
  private List<Match> withNeighbours(List<Match> matches) throws IOException {
    if (query.neighbours.count == 0 || !byScore || plan.count() == 0 || answer.timedOut) {
      return matches;
    }
    List<Match> window = new ArrayList<>(neighbours());
    List<Match> rest = new ArrayList<>();
    for (Match match : matches) {
      if (!isNeighbour(match)) {
        (window.size() < Rescorer.WINDOW || match.pinned ? window : rest).add(match);
      }
    }
    window.sort(Match::byScore);
    window.addAll(rest);
    return window;
  }

  /** With the scores that their words give them. */
  private List<Match> neighbours() throws IOException {
    MatchCollector collector = collector(query.neighbours.count, null, false, 0);
    for (TableSearcher searcher : query.searchers) {
      if (query.neighbours.in(searcher) != null) {
        search(List.of(searcher.filteredBy(query.neighbours.in(searcher))), List.of(collector));
      }
    }
    List<Match> neighbours = collector.first();
    if (plan.collapse() != null) {
      readGroups(neighbours);
    }
    return neighbours;
  }

  private boolean isNeighbour(Match match) {
    return query.neighbours.contains(match.segment, match.doc);
  }

  private void readGroups(List<Match> matches) throws IOException {
    Match.bySegment(
        matches,
        batch -> {
          GroupKeys keys = GroupKeys.in(batch.segment().reader, plan.collapse());
          for (Match match : batch.matches()) {
            match.group = keys.of(match.doc);
          }
        });
  }

  /** Puts the best of the other matches into the window, so that the rankers pick a group's hit. */
  private void addRunnersUp(List<Match> leaders, List<Match> best) throws IOException {
    readGroups(best);
    List<Match> theirLeaders = new ArrayList<>(best);
    Match.collapse(theirLeaders);
    best.removeAll(theirLeaders);
    leaders.addAll(best.subList(0, Math.min(RUNNERS_UP, best.size())));
    leaders.sort(Match::byScore);
  }

  private MatchCollector collector(int count, Plan.Column collapse, boolean skips, int skipsPast) {
    boolean isScored = query.hasScores() || query.isSteered();
    ScoreMode mode = isScored ? ScoreMode.COMPLETE : ScoreMode.COMPLETE_NO_SCORES;
    mode = skips ? ScoreMode.TOP_SCORES : mode;
    return plan.sort().isEmpty()
        ? new TopScoreCollector(count, collapse, mode, skipsPast, query.deadline)
        : new SortCollector(plan.sort(), count, collapse, mode, query.deadline);
  }

  private List<Collector> withCounters(Collector... others) {
    List<Collector> all = new ArrayList<>(List.of(others));
    if (!counters.isEmpty()) {
      all.add(new BatchCollector(counters, query.deadline));
    }
    return all;
  }

  /** Past the deadline, the collectors are left with what they have. */
  private void search(List<TableSearcher> searchers, List<Collector> collectors)
      throws IOException {
    try {
      for (TableSearcher searcher : answer.timedOut ? List.<TableSearcher>of() : searchers) {
        for (Collector collector : collectors) {
          if (collector instanceof MatchCollector matches) {
            matches.searcher = searcher;
          }
        }
        searcher.collect(query, MultiCollector.wrap(collectors));
      }
    } catch (Deadline.Passed late) {
      answer.timedOut = true;
    }
  }
}
