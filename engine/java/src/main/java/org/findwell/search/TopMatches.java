package org.findwell.search;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.findwell.Json;
import org.findwell.rank.Match;
import org.findwell.rank.NamedScores;
import org.findwell.spell.Suggestion;

/** What a search has found so far. engine/search/matches.py reads it. */
final class TopMatches {
  /** The matches that one match stands for. */
  record Group(long key, Integer others, long[] copies) {}

  long total;
  double best;
  boolean timedOut;

  /** The key of the request that asks for too much memory. */
  String refused;

  List<Match> matches = List.of();
  Map<Match, Highlighter.Passage> titles = Map.of();
  Map<Match, Highlighter.Passage> bodies = Map.of();
  Map<Match, List<Highlighter.Passage>> several = Map.of();
  Map<Match, List<Highlighter.InField>> fields = Map.of();
  final List<List<FacetCounter.Count>> facets = new ArrayList<>();
  List<Group> groups = List.of();
  List<Suggestion> suggestions = List.of();
  List<Suggestion> rewrites = List.of();

  /** Null unless OpenSearch found the matches. */
  NamedScores.Term[] terms;

  int folded;

  /** The matches are written by hand and as arrays, since every search pays for them. */
  byte[] toJson() {
    StringBuilder json = new StringBuilder(4096);
    json.append("{\"total\":").append(total).append(",\"best\":").append(best);
    json.append(",\"timedOut\":").append(timedOut).append(",\"matches\":[");
    for (int m = 0; m < matches.size(); m++) {
      append(json.append(m > 0 ? "," : ""), matches.get(m));
    }
    json.append(']');
    List<Steering.Steered> steered = Steering.among(matches);
    if (!steered.isEmpty()) {
      Json.append(steered, json.append(",\"steered\":"));
    }
    if (terms != null) {
      Json.append(terms, json.append(",\"terms\":"));
      json.append(",\"folded\":").append(folded);
    }
    if (refused != null) {
      Json.append(refused, json.append(",\"refused\":"));
    }
    if (!facets.isEmpty()) {
      Json.append(facets, json.append(",\"facets\":"));
    }
    if (!groups.isEmpty()) {
      Json.append(groups, json.append(",\"groups\":"));
    }
    if (!rewrites.isEmpty()) {
      Json.append(rewrites, json.append(",\"rewrites\":"));
    }
    if (!suggestions.isEmpty()) {
      Json.append(suggestions, json.append(",\"suggestions\":"));
    }
    return json.append('}').toString().getBytes(StandardCharsets.UTF_8);
  }

  private void append(StringBuilder json, Match match) {
    json.append('[').append(match.source).append(',').append(match.version).append(",[");
    double[] values = match.points != null ? match.points : match.signals;
    for (int i = 0; i < values.length; i++) {
      json.append(i > 0 ? "," : "").append(values[i]);
    }
    append(json.append("],"), titles.get(match));
    append(json.append(','), bodies.get(match));
    json.append(",[");
    List<Highlighter.Passage> passages = several.getOrDefault(match, List.of());
    for (int p = 0; p < passages.size(); p++) {
      append(json.append(p > 0 ? "," : ""), passages.get(p));
    }
    json.append(']');
    List<Highlighter.InField> inFields = fields.get(match);
    if (match.parts != null || inFields != null) {
      Json.append(match.parts == null ? List.of() : match.parts, json.append(','));
    }
    for (int f = 0; inFields != null && f < inFields.size(); f++) {
      Highlighter.InField field = inFields.get(f);
      Json.append(field.name(), json.append(f > 0 ? ",[" : ",[["));
      append(json.append(',').append(field.adds()).append(','), field.passage());
      json.append(f + 1 < inFields.size() ? "]" : "]]");
    }
    json.append(']');
  }

  private static void append(StringBuilder json, Highlighter.Passage passage) {
    if (passage == null) {
      json.append("null");
      return;
    }
    json.append('[').append(passage.start()).append(',').append(passage.end()).append(",[");
    int[] marks = passage.marks();
    for (int i = 0; i < marks.length; i += 2) {
      json.append(i > 0 ? ",[" : "[").append(marks[i]).append(',').append(marks[i + 1]).append(']');
    }
    json.append("],").append(passage.range().low()).append(',').append(passage.range().high());
    if (!passage.heading().isEmpty() || !passage.anchor().isEmpty()) {
      Json.append(passage.heading(), json.append(','));
      Json.append(passage.anchor(), json.append(','));
    }
    json.append(']');
  }
}
