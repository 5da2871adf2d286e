package org.findwell.rank;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.index.PostingsEnum;
import org.findwell.index.Layout;
import org.findwell.index.SectionNames;
import org.findwell.index.SectionTable;
import org.findwell.query.Cursor;
import org.findwell.query.FieldWeight;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.query.QueryTerm;
import org.findwell.query.Spans;
import org.findwell.query.TermLookup;

/**
 * Scores each section of a batch's documents from 0 to 1: partly by BM25F over its name, its text
 * and the page's title, and partly by how nearly its name is the phrase. docs/ranking.md gives the
 * reason for the constants.
 */
public final class SectionScorer {
  // BM25F within a section. Its length is measured against a usual one.
  private static final float USUAL_WORDS = 120;
  private static final float B = 0.5f;
  static final float IN_NAME = 3;
  static final float IN_TITLE = 1;

  /** The part of the score that goes by the name. */
  private static final float NAME_SHARE = 0.55f;

  // What a name is worth that is not quite the phrase.
  private static final float OTHER_ENDING = 0.9f;
  static final float NAMED_BY_TITLE = 0.7f;

  private static final float BY_LINKS = 0.2f;
  private static final float LISTING_DISCOUNT = 0.6f;

  public final SectionTable table;

  /** The first `count` are the sections in which the last document has a term. */
  public int[] sections = new int[16];

  public int count;

  private final PlannedQuery query;
  private final FieldCursors[] matched;
  private final FieldCursors[] asTyped;
  private final Cursor wholeNames;
  private final boolean isDivided;
  private final int body;
  private final int title;
  private final int names;
  private final float wholePhrase;

  // By section.
  private float[] frequencies = new float[0];
  private float[] byWords;
  private float[] inName;
  private float[] covered;
  private int[] nameWords;
  private int[] typedIn;
  private float[] verbatim;
  private boolean[] seen;

  private float byTitle;
  private float inTitle;
  private boolean isSlug;
  private int occurrences;
  private int listed;

  public SectionScorer(PlannedQuery query, Match.Batch batch) throws IOException {
    this(query, batch, FieldCursors.withPositions(query, batch));
  }

  /** `matched` has each term's cursors with positions, which others may go on to read. */
  SectionScorer(PlannedQuery query, Match.Batch batch, FieldCursors[] matched) throws IOException {
    this.query = query;
    this.matched = matched;
    Plan.Source source = batch.segment().source;
    table = new SectionTable(batch.segment().reader);
    isDivided = source.headings() != null;
    body = number(source.fields(), source.body());
    title = number(source.fields(), source.title());
    names = number(source.fields(), source.headings());
    List<TermLookup> wholes = new ArrayList<>();
    for (String whole : names < 0 ? List.<String>of() : query.plan.wholes()) {
      wholes.add(batch.segment().find(Layout.NONE, source.headings(), Layout.noneTerm(whole)));
    }
    TermLookup whole = TermLookup.either(wholes);
    wholeNames = whole == null ? null : whole.open(PostingsEnum.OFFSETS, batch.docs());
    wholePhrase = query.weightOfPhrase();
    asTyped = new FieldCursors[matched.length];
    for (int t = 0; t < asTyped.length; t++) {
      QueryTerm term = query.terms.get(t);
      if (names >= 0 && term.weight > 0 && !term.matchesAsTyped()) {
        asTyped[t] = new FieldCursors(batch, term.asTyped(batch.segment()), PostingsEnum.POSITIONS);
      }
    }
  }

  /** Whether the document has sections. Must be asked about documents in order. */
  public boolean read(int doc) throws IOException {
    if (!isDivided || !table.read(doc)) {
      return false;
    }
    clear();
    for (int t = 0; t < matched.length; t++) {
      if (query.terms.get(t).weight > 0) {
        query.deadline.tick();
        readTerm(t, doc);
      }
    }
    Spans wholes = wholeNames != null && wholeNames.isIn(doc) ? wholeNames.spans() : null;
    for (int i = 0; wholes != null && i < wholes.size; i++) {
      int section = wholes.first(i) >> SectionTable.NAME_BITS;
      if (wholes.end(i) == SectionTable.SLUG) {
        isSlug = true;
      } else {
        boolean isWhole = wholes.end(i) == SectionTable.WHOLE;
        verbatim[section] = Math.max(verbatim[section], isWhole ? 1 : SectionNames.UNQUALIFIED);
      }
      add(section, 0);
    }
    return true;
  }

  public float score(int section) {
    float bySlug = isSlug && section == table.headline ? SectionNames.BY_SLUG : 0;
    int matchedWords = Integer.bitCount(nameWords[section]);
    float standing = SectionNames.standing(table.kind(section), matchedWords);
    float words = (byTitle + byWords[section]) / wholePhrase;
    return mix(words, standing * Math.max(named(section), bySlug));
  }

  static float mix(double words, double name) {
    return (float) ((1 - NAME_SHARE) * Math.min(1, words) + NAME_SHARE * name);
  }

  /** The best section's score. */
  float best() {
    float best = mix(byTitle / wholePhrase, 0);
    for (int i = 0; i < count; i++) {
      best = Math.max(best, score(sections[i]));
    }
    return best;
  }

  /** Of two pages that bear one name, the one that more pages link to is likelier meant. */
  static double byPopularity(double score, double popularity) {
    return score * (1 - BY_LINKS + BY_LINKS * popularity);
  }

  /** For a record that is not divided, from its first-pass score. */
  float ofWhole(Match match, boolean isNamed) {
    return mix(match.score / wholePhrase, isNamed ? 1 : 0);
  }

  /** How much of the phrase is in the section's name, and how much of the name is the phrase. */
  public float named(int section) {
    int found = nameWords[section];
    if (found == 0) {
      return verbatim[section];
    }
    int words = Integer.bitCount(found | table.nameWords(section));
    double ofName = SectionNames.coverage(covered[section] / words, section == table.headline);
    double near = ofPhrase((inName[section] + inTitle) / wholePhrase) * ofName;
    return Math.max(verbatim[section], (float) near);
  }

  /** What a name is worth that has this share of the phrase. */
  static double ofPhrase(double share) {
    return share >= 1 ? 1 : share * Math.sqrt(share);
  }

  float discount() {
    float share = occurrences > 0 ? (float) listed / occurrences : listedWords();
    return discount(share, named(table.headline));
  }

  /**
   * The part of its points that a document loses for having this share of the words in listings,
   * unless its own headline is the phrase, as that of a chapter's contents may be.
   */
  static float discount(double share, double ofHeadline) {
    return (float) (LISTING_DISCOUNT * share * share * (1 - ofHeadline * ofHeadline));
  }

  /** Whether a term stands in one of its listings. */
  public boolean isListed() {
    return listed > 0;
  }

  private float listedWords() {
    int words = table.end(table.runs - 1);
    int own = 0;
    for (int s = 0; s < table.sections; s++) {
      own += table.length(s);
    }
    return words == 0 ? 0 : 1 - (float) own / words;
  }

  private void readTerm(int t, int doc) throws IOException {
    float weight = query.terms.get(t).weight;
    boolean isInTitle = at(matched[t], title, doc) != null;
    float context = isInTitle ? IN_TITLE : 0;
    float given = weight * (float) FieldWeight.saturate(context);
    float titled = isInTitle ? weight * NAMED_BY_TITLE : 0;
    byTitle += given;
    inTitle += titled;
    readNames(t, doc, weight, titled);
    readBody(at(matched[t], body, doc));
    for (int i = 0; i < count; i++) {
      int section = sections[i];
      if (frequencies[section] > 0) {
        byWords[section] += weight * FieldWeight.saturate(context + frequencies[section]) - given;
        frequencies[section] = 0;
      }
    }
  }

  private void readNames(int t, int doc, float weight, float titled) throws IOException {
    Cursor cursor = at(matched[t], names, doc);
    if (cursor == null) {
      return;
    }
    Cursor typed = asTyped[t] == null ? null : at(asTyped[t], names, doc);
    for (int i = 0; typed != null && i < typed.spans().size; i++) {
      typedIn[typed.spans().first(i) >> SectionTable.NAME_BITS] = t + 1;
    }
    Spans spans = cursor.spans();
    for (int i = 0; i < spans.size; i++) {
      int section = spans.first(i) >> SectionTable.NAME_BITS;
      int first = spans.first(i) - (section << SectionTable.NAME_BITS);
      nameWords[section] |= (2 << spans.last(i) - spans.first(i)) - 1 << first;
      if (frequencies[section] == 0) {
        float ofLast = (float) spans.end(i) / SectionTable.WHOLE;
        covered[section] += spans.last(i) - spans.first(i) + ofLast;
        boolean isAsTyped = asTyped[t] == null || typedIn[section] == t + 1;
        inName[section] += weight * (isAsTyped ? 1 : OTHER_ENDING) - titled;
        add(section, IN_NAME);
      }
    }
  }

  private void readBody(Cursor cursor) throws IOException {
    Spans spans = cursor == null ? null : cursor.spans();
    for (int i = 0, run = 0; spans != null && i < spans.size; ) {
      run = table.runAt(spans.first(i), run);
      int from = i++;
      for (int end = table.end(run); i < spans.size && spans.first(i) < end; ) {
        i++;
      }
      int section = table.section(run);
      occurrences += i - from;
      if (section == SectionTable.LISTING) {
        listed += i - from;
      } else {
        add(section, (i - from) / (1 - B + B * table.length(section) / USUAL_WORDS));
      }
    }
  }

  private void add(int section, float frequency) {
    if (!seen[section]) {
      seen[section] = true;
      sections[count++] = section;
    }
    frequencies[section] += frequency;
  }

  private void clear() {
    if (frequencies.length < table.sections) {
      int size = Math.max(64, 2 * table.sections);
      sections = new int[size];
      frequencies = new float[size];
      byWords = new float[size];
      inName = new float[size];
      covered = new float[size];
      nameWords = new int[size];
      typedIn = new int[size];
      verbatim = new float[size];
      seen = new boolean[size];
    } else {
      for (int i = 0; i < count; i++) {
        int section = sections[i];
        byWords[section] = inName[section] = covered[section] = verbatim[section] = 0;
        nameWords[section] = typedIn[section] = 0;
        seen[section] = false;
      }
    }
    byTitle = inTitle = count = occurrences = listed = 0;
    isSlug = false;
  }

  private static Cursor at(FieldCursors cursors, int field, int doc) throws IOException {
    return field < 0 ? null : cursors.at(field, doc);
  }

  static int number(List<Plan.Field> fields, String name) {
    for (int f = 0; f < fields.size(); f++) {
      if (fields.get(f).name().equals(name)) {
        return f;
      }
    }
    return -1;
  }
}
