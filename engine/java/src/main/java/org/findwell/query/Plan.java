package org.findwell.query;

import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A search as Python resolved it. engine/search/plan.py says what each part means. */
public record Plan(
    List<Source> sources,
    List<Clause> clauses,
    int[] sequence,
    List<String> wholes,
    int count,
    boolean exactTotal,
    Page page,
    List<Facet> facets,
    List<Column> sort,
    Column collapse,
    boolean fold,
    Spelling spelling,
    Meaning meaning,
    boolean raw,
    double seconds) {

  public record Source(
      List<Field> fields,
      Filter filter,
      Filter guard,
      List<Column> identifying,
      String rank,
      String date,
      String title,
      String body,
      String headings,
      List<String> marked,
      String table,
      Object rankScale,
      List<String> pins,
      List<Boost> boosts,
      Integer chunks,
      boolean hybrid,
      Map<Long, List<int[]>> nearChunks) {

    /** The PageRank ranker's value. It saturates, so that no rank can outweigh the words. */
    public double popularity(double rank) {
      rank = Math.max(0, rank);
      return rankScale instanceof String
          ? Math.min(1, Math.log10(1 + rank) / 9)
          : rank / (rank + (rankScale instanceof Double half ? half : 1));
    }
  }

  public record Boost(Filter filter, double factor) {}

  public record Field(
      String name,
      Form form,
      float weight,
      boolean top,
      boolean byNameOnly,
      List<String> sids,
      boolean numeric,
      boolean derived) {}

  public enum Form {
    Standard,
    Title,
    None
  }

  public record Clause(
      String text,
      Occur occur,
      Mode mode,
      String field,
      boolean keep,
      float weight,
      float rarity,
      List<String> punctuated,
      Double number,
      Integer insteadOf,
      List<String> spellings,
      List<String> wholes,
      Map<String, List<String>> synonyms) {}

  public enum Occur {
    allowed,
    expected,
    required,
    prohibited
  }

  public enum Mode {
    word,
    exact,
    option,
    part,
    prefix,
    fuzzy
  }

  public record Filter(
      Test test,
      String field,
      List<String> values,
      double[] ranges,
      List<Filter> parts,
      String entry) {}

  public enum Test {
    all,
    any,
    none,
    keyword,
    text,
    domain,
    pattern,
    has_text,
    range,
    newer,
    unindexed,
    readers,
    ids
  }

  public record Column(String field, boolean numeric, boolean descending, boolean keyword) {}

  public record Facet(Column column, double[] bounds, boolean independent) {}

  public record Spelling(
      String phrase,
      int[] starts,
      boolean typos,
      boolean prefix,
      int completions,
      List<Integer> known) {}

  public record Meaning(
      String vector, double baseline, double floor, int[] names, boolean hasCodes) {
    public byte[] bytes() {
      return Base64.getDecoder().decode(vector);
    }

    /** 0 for unrelated texts, whatever the model, and 1 for the same. */
    public double nearness(double cosine) {
      return (cosine - baseline) / (1 - baseline);
    }
  }

  public record Page(
      int start,
      int end,
      Map<String, Double> shares,
      boolean reorder,
      boolean explain,
      double halfLife,
      double popularity,
      double freshness,
      int passages,
      int passageLength) {}
}
