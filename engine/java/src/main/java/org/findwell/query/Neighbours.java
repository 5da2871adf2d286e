package org.findwell.query;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.Query;
import org.findwell.index.Snapshot;
import org.findwell.query.VectorSearcher.Chunk;

/**
 * The records that are nearest to the phrase in meaning. Under Hybrid they match like any other,
 * so counts, facets, sorting and paging need not know of them.
 */
public final class Neighbours {
  /** How many of the window's places they may take. */
  private static final int MOST = 30;

  /** A neighbour is at least this near, for each unit that the nearest is. */
  private static final float OF_NEAREST = 0.7f;

  // The more chunks there are, the nearer one of them comes to any phrase by chance.
  private static final double CHUNKS_AT_FLOOR = 1000;
  private static final double PER_TENFOLD = 0.04;

  private record Neighbour(int source, Chunk chunk) {}

  private final PlannedQuery query;
  private final Plan.Meaning meaning;

  // By source; null where there is none.
  private final VectorSearcher[] searchers;
  private final DocumentsQuery[] matching;

  private double floor;
  public int count;

  Neighbours(PlannedQuery query, Snapshot[] snapshots) throws IOException {
    this.query = query;
    meaning = query.plan.meaning();
    searchers = new VectorSearcher[query.searchers.size()];
    matching = new DocumentsQuery[searchers.length];
    byte[] phrase = meaning == null ? null : meaning.bytes();
    for (int s = 0; s < searchers.length; s++) {
      TableSearcher words = query.searchers.get(s);
      if (words.source.chunks() != null) {
        searchers[s] = new VectorSearcher(words, snapshots[words.source.chunks()], phrase);
      }
    }
  }

  /** Without Hybrid it still finds where in a long record the nearest chunks are. */
  public void search(MemoryBudget budget) throws IOException {
    if (meaning == null) {
      return;
    }
    List<Neighbour> nearest = new ArrayList<>();
    double compared = 0;
    for (int s = 0; s < searchers.length; s++) {
      TableSearcher words = query.searchers.get(s);
      if (searchers[s] != null) {
        Map<Long, Neighbour> byVersion = new LinkedHashMap<>();
        for (Chunk chunk : searchers[s].search(restriction(words), budget)) {
          byVersion.putIfAbsent(chunk.version(), new Neighbour(s, chunk));
        }
        nearest.addAll(words.source.hybrid() ? byVersion.values() : List.of());
        compared += searchers[s].passing;
      }
    }
    nearest.sort(Comparator.comparing(Neighbour::chunk, Chunk.NEAREST_FIRST));
    floor = meaning.floor() + PER_TENFOLD * Math.log10(Math.max(1, compared / CHUNKS_AT_FLOOR));
    if (!nearest.isEmpty()) {
      double least = leastBeside(nearest.getFirst().chunk);
      keep(nearest.stream().filter(it -> nearness(it.chunk) >= least).limit(MOST).toList());
    }
  }

  private double leastBeside(Chunk nearest) {
    return Math.max(floor, OF_NEAREST * nearness(nearest));
  }

  private double nearness(Chunk chunk) {
    return meaning.nearness(chunk.similarity());
  }

  private void keep(List<Neighbour> kept) {
    count = kept.size();
    for (int s = 0; s < searchers.length; s++) {
      int source = s;
      int[] docs =
          kept.stream()
              .filter(it -> it.source == source)
              .mapToInt(it -> searchers[source].docOf(it.chunk.version()))
              .sorted()
              .toArray();
      matching[s] = docs.length == 0 ? null : new DocumentsQuery(docs);
    }
  }

  /** The filters, and the words that are required or prohibited; null if there is none. */
  private Query restriction(TableSearcher words) throws IOException {
    BooleanQuery.Builder builder = new BooleanQuery.Builder();
    for (QueryTerm term : query.terms) {
      boolean binds = term.isRequired(query.onlyStopWords) || term.isProhibited();
      if (binds && term.clause.insteadOf() == null) {
        Occur occur = term.isProhibited() ? Occur.MUST_NOT : Occur.FILTER;
        builder.add(query.withAlternatives(term), occur);
      }
    }
    words.addFilters(builder);
    return builder.build().clauses().isEmpty()
        ? null
        : builder.add(MatchAllDocsQuery.INSTANCE, Occur.FILTER).build();
  }

  /** Null if the source has none. */
  public Query in(TableSearcher searcher) {
    return matching[searcher.sourceNumber];
  }

  public boolean contains(Segment segment, int doc) {
    DocumentsQuery docs = matching[segment.sourceNumber];
    return docs != null && docs.contains(segment.context.docBase + doc);
  }

  /** Any record's chunks that have been compared, the nearest first. */
  public List<Chunk> chunks(int source, long version) throws IOException {
    return searchers[source] == null ? List.of() : searchers[source].chunks(version);
  }

  /** The offsets of those that are near enough to be shown for their meaning. */
  public List<int[]> nearEnough(int source, long version) throws IOException {
    if (query.plan.sources().get(source).nearChunks() instanceof Map<Long, List<int[]>> given) {
      return given.getOrDefault(version, List.of());
    }
    List<Chunk> chunks = chunks(source, version);
    List<int[]> near = new ArrayList<>();
    for (Chunk chunk : chunks) {
      if (nearness(chunk) >= leastBeside(chunks.getFirst())) {
        near.add(chunk.offsets());
      }
    }
    return near;
  }
}
