package org.findwell.search;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.findwell.query.PlannedQuery;
import org.findwell.rank.Match;
import org.findwell.search.Highlighter.Passage;
import org.findwell.search.PassageFinder.Core;
import org.findwell.search.Sections.Range;
import org.findwell.search.Sections.Section;

/** The passages of one hit that are nearest to the phrase in meaning. */
final class ChunkPassages {
  /** A passage that has this much of the phrase's weight needs no help from meaning. */
  private static final float HOLDS_THE_WORDS = 0.75f;

  private final PlannedQuery query;
  private final PassageFinder finder;
  private final Match match;
  private final List<Range> chunks = new ArrayList<>();
  private final List<Section> sections = new ArrayList<>();

  /** `finder` has the hit's occurrences. `divided` has read it, or is null if it has no sections. */
  ChunkPassages(PlannedQuery query, PassageFinder finder, Match match, Sections divided)
      throws IOException {
    this.query = query;
    this.finder = finder;
    this.match = match;
    for (int[] offsets : query.neighbours.nearEnough(match.source, match.version)) {
      if (offsets[1] > offsets[0] && chunks.size() < Math.max(1, query.plan.page().passages())) {
        chunks.add(new Range(offsets[0], offsets[1]));
        sections.add(divided == null ? Sections.undivided().getFirst() : divided.at(offsets[0]));
      }
    }
  }

  /** In place of those that words have found, which fill the places that are left. */
  List<Passage> before(List<Passage> byWords, int count, int length) {
    List<Range> shown = chunks.subList(0, Math.min(count, chunks.size()));
    List<Passage> found = new ArrayList<>();
    for (int c = 0; c < shown.size(); c++) {
      found.add(passage(shown.get(c), sections.get(c), shown, length));
    }
    for (Passage passage : byWords) {
      if (found.size() < count && found.stream().noneMatch(it -> overlap(it, passage, length))) {
        found.add(passage);
      }
    }
    return found;
  }

  /** Whether the hit is better shown by these than by its words' best passage, which may be null. */
  boolean beat(Passage byWords, int length) throws IOException {
    if (chunks.isEmpty() || match.isNamed() || match.holdsNames && query.plan.meaning().hasCodes()) {
      return false;
    }
    Core core = byWords == null ? null : finder.best(byWords.start(), byWords.end(), length);
    return core == null || core.value() < HOLDS_THE_WORDS * query.weightOfPhrase();
  }

  /** A long one goes on to the end of its section, or up to the next that is shown. */
  private Passage passage(Range chunk, Section section, List<Range> others, int length) {
    int high = section.ranges().getFirst().high();
    for (Range other : others) {
      high = other.low() > chunk.low() ? Math.min(high, other.low()) : high;
    }
    boolean fits = chunk.high() - chunk.low() <= length;
    Core core = fits ? null : finder.best(chunk.low(), chunk.high(), length);
    int start = core == null ? chunk.low() : core.start();
    int end = core == null ? start + 1 : core.end();
    Range range = new Range(chunk.low(), Math.max(high, chunk.high()));
    int[] marks = finder.marks(range.low(), Math.min(range.high(), end + length + Highlighter.SLACK));
    return new Passage(start, end, marks, range, section.heading(), section.anchor());
  }

  private static boolean overlap(Passage taken, Passage other, int length) {
    int end = (int) Math.min(taken.range().high(), (long) taken.start() + length);
    return other.end() >= taken.range().low() && other.start() < end;
  }
}
