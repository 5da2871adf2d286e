package org.findwell.spell;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.findwell.query.Lookups;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.query.QueryTerm;
import org.findwell.query.WordContext;
import org.findwell.spell.Suggestion.Kind;
import org.findwell.spell.TypedClause.Edit;
import org.findwell.spell.TypedClause.Token;

/** Goes through a phrase, and suggests what was meant. docs/search.md gives the rules. */
public final class SpellChecker {
  /** Bounds on the work for a pasted text. */
  private static final int MOST_CORRECTED = 6;

  private static final int MOST_DOUBTED = 4;
  private static final int MOST_JOINED = 16;

  private static final int SHORTEST_COMPOUND = 4;
  private static final int COUNTED_COMPOUNDS = 400;
  private static final Pattern NAME_JOINER = Pattern.compile("[._:#]+");

  private final PlannedQuery query;
  private final Plan.Spelling asked;
  private final WordContext filtered;
  private final List<TypedClause> clauses = new ArrayList<>();
  private final int phraseLength;
  private int corrected;
  private int doubted;

  public SpellChecker(PlannedQuery query) throws IOException {
    this.query = query;
    asked = query.plan.spelling();
    filtered = WordContext.filtered(query);
    int[] phrase = asked.phrase().codePoints().toArray();
    phraseLength = phrase.length;
    int[] sequence = query.plan.sequence();
    for (int i = 0; i < sequence.length; i++) {
      TypedClause clause = TypedClause.at(asked.starts()[i], phrase, query.terms.get(sequence[i]), query);
      if (clause != null) {
        clauses.add(clause);
      }
    }
  }

  /** For DidYouMean: the corrections of what matches nothing. Most searches leave at once. */
  public static List<Suggestion> didYouMean(PlannedQuery query, boolean hasMatches)
      throws IOException {
    if (!hasMatches || query.terms.size() > 1) {
      for (QueryTerm term : query.terms) {
        if (isSpelt(term) && !term.isMinor() && query.documents(term) == 0) {
          return new SpellChecker(query).check(true, false);
        }
      }
    }
    return List.of();
  }

  /** For Typos and Prefix: what to search for instead, and as well. */
  public List<Suggestion> rewrites() throws IOException {
    return check(asked.typos(), asked.prefix());
  }

  /** The ways to finish the last word with which some record holds the whole phrase. */
  public List<Suggestion> completions() throws IOException {
    int last = clauses.size() - 1;
    if (last < 0 || !isOpen(last)) {
      return List.of();
    }
    WordContext context = preferringNeighbour(last, required(last, true));
    return new Completer(clauses.get(last), filtered).list(context, asked.completions());
  }

  private List<Suggestion> check(boolean corrects, boolean completes) throws IOException {
    for (int i = 0; corrects && i + 1 < Math.min(clauses.size(), MOST_JOINED); i++) {
      i += join(i, completes && isOpen(i + 1)) ? 1 : 0;
    }
    for (int i = 0; i < clauses.size(); i++) {
      TypedClause clause = clauses.get(i);
      boolean isOpen = completes && isOpen(i);
      boolean mayBeWrong = corrects && !clause.isKnown();
      if (clause.isSettled || !isSpelt(clause.term) || !mayBeWrong && !isOpen) {
        continue;
      }
      boolean mayPart = mayBeWrong && asked.typos();
      if (clause.tokens.size() == 1) {
        checkWord(i, mayBeWrong, isOpen);
      } else if (!checkRow(clause, mayBeWrong, isOpen) && mayPart && hasParts(clause)) {
        clauses.addAll(i + 1, clause.parts());
        clauses.remove(i--);
      }
    }
    if (completes && clauses.size() > 1 && isOpen(clauses.size() - 1)) {
      completeCode();
    }
    return clauses.stream().flatMap(clause -> clause.suggestions.stream()).toList();
  }

  /** AB-12 is two clauses, and also the start of the whole value AB-1234. */
  private void completeCode() {
    TypedClause last = clauses.getLast();
    int first = clauses.size() - 1;
    while (first > 0 && clauses.get(first - 1).isTiedTo(clauses.get(first))) {
      first--;
    }
    int start = clauses.get(first).start;
    if (start < last.start && last.tokens.getLast().isCode()) {
      String code = last.typed(start, last.end);
      last.suggestions.add(new Suggestion(Kind.prefix, start, last.end, code, null));
    }
  }

  private void checkWord(int i, boolean corrects, boolean isOpen) throws IOException {
    TypedClause clause = clauses.get(i);
    if (isOpen && new Completer(clause, filtered).completeWord(() -> surroundings(i))) {
      return;
    }
    if (!corrects || clause.isStopWord()) {
      return;
    }
    int records = clause.matches.records(Corrector.RARE);
    Corrector corrector = new Corrector(clause, filtered, isOpen && records == 0);
    if (records == 0 && corrected++ < MOST_CORRECTED) {
      corrector.correctWord(() -> surroundings(i), asked.typos());
    } else if (isDoubted(records)) {
      corrector.doubtWord(records, () -> surroundings(i));
    } else if (asked.typos() && records == Corrector.RARE && i < MOST_JOINED) {
      corrector.mendEnding();
    }
  }

  /** Returns whether some record holds the name or quotation, as it is or as it is corrected. */
  private boolean checkRow(TypedClause clause, boolean corrects, boolean isOpen) throws IOException {
    int records = clause.matches.records(Corrector.RARE);
    List<Edit> edits = null;
    if (isOpen) {
      List<String> before = clause.words(List.of()).subList(0, clause.tokens.size() - 1);
      Edit completion = new Completer(clause, filtered).inRow(before);
      edits = completion == null ? null : List.of(completion);
    }
    if (edits == null && records == 0 && corrects && corrected++ < MOST_CORRECTED) {
      edits = new Corrector(clause, filtered, isOpen).correctRow();
    }
    if (edits != null && !clause.words(edits).equals(clause.words(List.of()))) {
      clause.apply(edits);
    } else if (corrects && isDoubted(records)) {
      new Corrector(clause, filtered, false).doubtRow(records);
    }
    if (isOpen) {
      clause.offer(Kind.prefix, edits == null ? List.of() : edits.subList(0, edits.size() - 1));
    }
    return edits != null || records > 0;
  }

  private boolean isDoubted(int records) {
    return asked.typos() && records > 0 && records < Corrector.RARE && doubted++ < MOST_DOUBTED;
  }

  /** Whether it is a name such as ArrayList.add, and not a number, a code or an address. */
  private static boolean hasParts(TypedClause clause) {
    boolean hasParts = clause.isPlain();
    for (int i = 0; i < clause.tokens.size(); i++) {
      Token token = clause.tokens.get(i);
      hasParts &= Character.isLetter(token.word().codePointAt(0));
      if (i > 0) {
        String joiner = clause.typed(clause.tokens.get(i - 1).end(), token.start());
        hasParts &= NAME_JOINER.matcher(joiner).matches();
      }
    }
    return hasParts;
  }

  /**
   * Two words that a record has as one also match that. They give way to it if one of them is no
   * word, or if they are far rarer side by side and rarer together.
   */
  private boolean join(int i, boolean isOpen) throws IOException {
    TypedClause first = clauses.get(i);
    TypedClause second = clauses.get(i + 1);
    if (!first.isJoinable() || !second.isJoinable() || !first.isJustBefore(second)) {
      return false;
    }
    List<String> words = List.of(first.tokens.getFirst().word(), second.tokens.getFirst().word());
    String word = String.join("", words);
    Lookups compound = first.vocabulary.stemmed(word);
    if (word.length() < SHORTEST_COMPOUND || !filtered.holds(compound) || first.isStop(word)) {
      return false;
    }
    boolean givesWay = first.isUnknown() || !isOpen && second.isUnknown();
    if (!givesWay && !asked.typos()) {
      return false;
    }
    if (!givesWay && !first.isStopWord() && !second.isStopWord()) {
      int records = compound.records(COUNTED_COMPOUNDS);
      givesWay =
          first.vocabulary.row(words).records(records) * Corrector.COMMONER <= records
              && filtered.holding(first.matches).holding(second.matches).records() < records;
    }
    if (!givesWay) {
      first.suggestions.add(new Suggestion(Kind.compound, first.start, second.end, word, null));
      return false;
    }
    String typed = first.typed(first.start, first.end) + second.typed(second.start, second.end);
    first.suggestions.add(new Suggestion(Kind.correction, first.start, second.end, typed, null));
    for (TypedClause each : List.of(first, second)) {
      if (asked.typos() && each.term.clause.occur() == Plan.Occur.allowed) {
        each.offer(Kind.alternative, List.of());
      }
      each.matches = compound;
      each.isSettled = true;
    }
    return true;
  }

  /** The records with the other words that a hit needs, and with the clause's neighbours if any. */
  private WordContext surroundings(int i) throws IOException {
    WordContext context = required(i, false);
    for (int other : new int[] {i - 1, i + 1}) {
      if (isTelling(other) && !clauses.get(other).term.isRequired(query.onlyStopWords)) {
        context = narrowed(context, clauses.get(other).matches);
      }
    }
    return preferringNeighbour(i, context);
  }

  /** Unless `isStrict`, a word that would leave no record is passed over: it may be a typo too. */
  private WordContext required(int i, boolean isStrict) throws IOException {
    WordContext context = filtered;
    for (TypedClause other : clauses) {
      if (other != clauses.get(i) && other.term.isRequired(false)) {
        context = isStrict ? context.holding(other.matches) : narrowed(context, other.matches);
      }
    }
    for (QueryTerm term : query.terms) {
      context = term.isProhibited() ? context.lacking(Lookups.of(query, term)) : context;
    }
    return context;
  }

  private static WordContext narrowed(WordContext context, Lookups words) throws IOException {
    return context.holds(words) ? context.holding(words) : context;
  }

  private WordContext preferringNeighbour(int i, WordContext context) throws IOException {
    int other = isTelling(i - 1) ? i - 1 : i + 1;
    return isTelling(other) ? context.preferring(clauses.get(other).matches, other < i) : context;
  }

  private boolean isTelling(int i) throws IOException {
    return i >= 0 && i < clauses.size() && !clauses.get(i).isStopWord() && !clauses.get(i).isUnknown();
  }

  private boolean isOpen(int i) {
    TypedClause clause = clauses.get(i);
    return clause.end == phraseLength && clause.term.clause.mode() == Plan.Mode.word;
  }

  /** Whether it stands for one spelling, unlike word* and word~. */
  private static boolean isSpelt(QueryTerm term) {
    Plan.Mode mode = term.clause.mode();
    return !term.isProhibited() && (mode == Plan.Mode.word || mode == Plan.Mode.exact);
  }
}
