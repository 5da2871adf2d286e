package org.findwell.search;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.util.IOUtils;
import org.findwell.Json;
import org.findwell.analysis.Analysis;
import org.findwell.index.Change;
import org.findwell.index.Index;
import org.findwell.index.Snapshot;
import org.findwell.query.Deadline;
import org.findwell.query.MemoryBudget;
import org.findwell.query.PhraseTerms;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.spell.SpellChecker;

/** What Python calls to search. It keeps nothing between calls, and all threads share it. */
public final class Searcher {
  /** About what a byte of a plan takes once it is parsed. */
  private static final int PARSED_BYTES = 8;

  /** Records that lie in OpenSearch, for each of the plan's sources. */
  record Loaded(Plan plan, List<List<Change>> records) {}

  private final Analysis analysis;

  public Searcher(Analysis analysis) {
    this.analysis = analysis;
  }

  /** `snapshots` has one for each of the plan's sources, and then their indexes of vectors. */
  public byte[] search(Snapshot[] snapshots, byte[] json) throws IOException {
    if (json.length > MemoryBudget.MOST_BYTES / PARSED_BYTES) {
      TopMatches answer = new TopMatches();
      answer.refused = "Filter";
      return answer.toJson();
    }
    return search(snapshots, Json.read(json, Plan.class));
  }

  /** Searches a few records that have no index here, for their passages or for suggestions. */
  public byte[] searchRecords(byte[] json) throws IOException {
    Loaded loaded = Json.read(json, Loaded.class);
    var languages = loaded.records.stream().flatMap(List::stream).map(Change::language).distinct();
    PhraseTerms selection = new PhraseTerms(loaded.plan, languages.toList(), analysis);
    Snapshot[] snapshots = new Snapshot[loaded.records.size()];
    try {
      for (int s = 0; s < snapshots.length; s++) {
        snapshots[s] = Index.snapshotOf(loaded.records.get(s), analysis, selection);
      }
      return search(snapshots, loaded.plan);
    } finally {
      IOUtils.close(Arrays.stream(snapshots).map(it -> it == null ? null : it.reader).toList());
    }
  }

  /** Ranks the matches that OpenSearch has found. */
  public byte[] rank(byte[] json) throws IOException {
    return new ClusterRanking(Json.read(json, ClusterRanking.Found.class)).answer().toJson();
  }

  private byte[] search(Snapshot[] snapshots, Plan plan) throws IOException {
    TopMatches answer = new TopMatches();
    Deadline deadline = new Deadline(plan.seconds());
    try (MemoryBudget budget = new MemoryBudget(deadline)) {
      PlannedQuery query = new PlannedQuery(plan, snapshots, analysis, deadline, budget);
      Plan.Spelling spelling = plan.spelling();
      if (spelling != null && spelling.completions() > 0) {
        answer.suggestions = new SpellChecker(query).completions();
        return answer.toJson();
      }
      if (spelling != null && (spelling.typos() || spelling.prefix())) {
        answer.rewrites = new SpellChecker(query).rewrites();
      }
      if (answer.rewrites.isEmpty()) {
        new SearchTask(query, budget, answer).run();
      }
    } catch (Deadline.Passed late) {
      answer.timedOut = true;
    } catch (MemoryBudget.Exceeded tooLarge) {
      answer.refused = tooLarge.getMessage();
    }
    return answer.toJson();
  }
}
