package org.findwell.search;

import java.io.IOException;
import java.util.List;
import org.findwell.query.Deadline;
import org.findwell.query.MemoryBudget;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.rank.Match;
import org.findwell.rank.Rescorer;
import org.findwell.rank.SignalReader;
import org.findwell.spell.SpellChecker;

/** The steps of one search. One that passes the deadline leaves what it has in the answer. */
final class SearchTask {
  private final PlannedQuery query;
  private final Plan plan;
  private final MemoryBudget budget;
  private final TopMatches answer;

  SearchTask(PlannedQuery query, MemoryBudget budget, TopMatches answer) {
    this.query = query;
    this.budget = budget;
    this.answer = answer;
    plan = query.plan;
  }

  void run() throws IOException {
    query.neighbours.search(budget);
    FirstPass firstPass = new FirstPass(query, budget, answer);
    List<Match> matches = firstPass.run();
    query.deadline.extend();
    rank(matches);
    answer.groups = firstPass.groups(answer.matches);
    Highlighter highlighter = new Highlighter(query);
    answer.titles = highlighter.titles;
    answer.bodies = highlighter.bodies;
    answer.several = highlighter.several;
    answer.fields = highlighter.fields;
    Match.bySegment(answer.matches, highlighter::locate);
    for (FacetCounter facet : firstPass.facets) {
      answer.facets.add(facet.commonest());
    }
    if (plan.spelling() != null && !plan.spelling().typos() && !answer.timedOut) {
      answer.suggestions = SpellChecker.didYouMean(query, answer.total > query.neighbours.count);
    }
  }

  private void rank(List<Match> matches) throws IOException {
    SignalReader reader = new SignalReader(query);
    reader.prepare(matches);
    Rescorer rescorer =
        new Rescorer(plan.page(), matches, Rescorer.WINDOW, answer.best, reader.pairScale());
    try {
      rescorer.measure(reader);
    } catch (Deadline.Passed late) {
      answer.timedOut = true;
      reader.prepare(matches); // so that the first order stands, and not one that is half measured
    }
    answer.matches = plan.raw() ? matches : rescorer.page();
  }
}
