package org.findwell.spell;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.lucene.util.BytesRef;
import org.findwell.analysis.Analysis.Word;
import org.findwell.query.Lookups;
import org.findwell.query.Plan;
import org.findwell.query.PlannedQuery;
import org.findwell.query.QueryTerm;
import org.findwell.query.Vocabulary;
import org.findwell.query.WordContext;

/** A clause where it stands in the phrase, and what has been suggested for it so far. */
final class TypedClause {
  private static final int LONGEST_ACRONYM = 4;
  private static final int LONGEST_CODE = 64;

  /** Digits that are not the end of a word such as utf8. */
  private static final Pattern NUMBER = Pattern.compile("(?<![\\p{L}\\d])\\p{L}{0,2}\\d");

  /** A word in the Title form, and its offsets in the phrase. A code is never bent. */
  record Token(String word, int start, int end, boolean isStop, boolean isCode) {
    int length() {
      return word.codePointCount(0, word.length());
    }
  }

  /** The words that stand in for the tokens from `first` to `last`, and where they were found. */
  record Edit(int first, int last, List<String> words, WordContext context, boolean completes) {}

  final QueryTerm term;
  final Vocabulary vocabulary;
  final List<Token> tokens;
  final List<Suggestion> suggestions = new ArrayList<>();
  final int start;
  final int end;

  /** What it matches, as it is now thought to be meant. */
  Lookups matches;

  /** Whether it has become half of a compound, and is checked no further. */
  boolean isSettled;

  private final PlannedQuery query;
  private final int[] phrase;

  private TypedClause(PlannedQuery query, QueryTerm term, List<Token> tokens, int[] phrase) {
    this.query = query;
    this.term = term;
    this.tokens = tokens;
    this.phrase = phrase;
    vocabulary = new Vocabulary(query, term);
    matches = Lookups.of(query, term);
    start = tokens.getFirst().start;
    end = tokens.getLast().end;
  }

  /** Null if it has no words. */
  static TypedClause at(int start, int[] phrase, QueryTerm term, PlannedQuery query)
      throws IOException {
    List<Token> tokens = new ArrayList<>();
    query.analysis.analyse(
        term.clause.text(),
        query.mainLanguage,
        (word, from, to) -> {
          if (start + to <= phrase.length) {
            String title = new BytesRef(word.title()[0]).utf8ToString();
            boolean isCode = isCode(phrase, start + from, start + to);
            tokens.add(new Token(title, start + from, start + to, word.stop(), isCode));
          }
        });
    return tokens.isEmpty() ? null : new TypedClause(query, term, tokens, phrase);
  }

  /** Numbers, acronyms, and the letters of AB-1234, but not those of sqlite3_opne or PG_DMUP. */
  private static boolean isCode(int[] phrase, int start, int end) {
    String word = new String(phrase, start, end - start);
    if (word.chars().anyMatch(it -> Character.isDigit(it) || it == '+' || it == '#')) {
      return true;
    }
    int from = start;
    int to = end;
    while (from > 0 && start - from < LONGEST_CODE && !Character.isWhitespace(phrase[from - 1])) {
      from--;
    }
    while (to < phrase.length && to - end < LONGEST_CODE && !Character.isWhitespace(phrase[to])) {
      to++;
    }
    String between = new String(phrase, from, to - from);
    boolean isCapitals = word.codePoints().allMatch(Character::isUpperCase);
    boolean isShort = end - start <= LONGEST_ACRONYM;
    boolean isAcronym = isCapitals && isShort && end - start > 1 && !between.contains("_");
    return isAcronym || (isCapitals || isShort) && NUMBER.matcher(between).find();
  }

  /** Each of its tokens as a clause of its own. */
  List<TypedClause> parts() {
    List<TypedClause> parts = new ArrayList<>();
    for (Token token : tokens) {
      TypedClause part = new TypedClause(query, term, List.of(token), phrase);
      part.matches = vocabulary.stemmed(token.word);
      if (!parts.isEmpty()) {
        int gap = parts.getLast().end;
        part.suggestions.add(new Suggestion(Suggestion.Kind.correction, gap, token.start, " ", null));
      }
      parts.add(part);
    }
    return parts;
  }

  String typed(int from, int to) {
    return new String(phrase, from, Math.max(0, to - from)); // the two digits of ½ share it
  }

  boolean isQuoted() {
    return term.clause.mode() == Plan.Mode.exact;
  }

  /** Whether a space in it would leave its meaning as it is. */
  boolean isPlain() {
    Plan.Clause clause = term.clause;
    return clause.mode() == Plan.Mode.word
        && clause.occur() != Plan.Occur.required
        && clause.field() == null;
  }

  boolean isStopWord() {
    return tokens.size() == 1 && tokens.getFirst().isStop;
  }

  boolean isStop(String word) throws IOException {
    List<Word> words = query.analysis.words(word, query.mainLanguage);
    return words.size() == 1 && words.getFirst().stop();
  }

  boolean haveOneStem(String word, String other) throws IOException {
    List<Word> words = query.analysis.words(word + " " + other, query.mainLanguage);
    return words.size() == 2
        && words.stream().noneMatch(Word::stop)
        && Arrays.equals(words.getFirst().standard()[0], words.getLast().standard()[0]);
  }

  boolean isUnknown() throws IOException {
    return !isStopWord() && !isKnown() && !matches.exists();
  }

  /** Whether it is known to be common, though the searched records are only a sample. */
  boolean isKnown() {
    List<Integer> known = query.plan.spelling().known();
    return known != null && known.contains(query.terms.indexOf(term));
  }

  boolean isPartOfCompounds() throws IOException {
    for (QueryTerm other : query.terms) {
      if (other.clause.mode() == Plan.Mode.part && query.terms.get(other.clause.insteadOf()) == term) {
        return Lookups.of(query, other).exists();
      }
    }
    return false;
  }

  boolean isJoinable() {
    return isPlain() && tokens.size() == 1 && !tokens.getFirst().isCode;
  }

  /** With only a space or a hyphen between them. */
  boolean isJustBefore(TypedClause next) {
    return next.start == end + 1 && (phrase[end] == ' ' || phrase[end] == '-');
  }

  boolean isTiedTo(TypedClause next) {
    return next.start == end + 1 && !Character.isWhitespace(phrase[end]);
  }

  List<String> words(List<Edit> edits) {
    List<String> words = new ArrayList<>(tokens.stream().map(Token::word).toList());
    for (Edit edit : edits.reversed()) {
      words.subList(edit.first, edit.last + 1).clear();
      words.addAll(edit.first, edit.words);
    }
    return words;
  }

  /** Has the search look for the edited clause instead. */
  void apply(List<Edit> edits) throws IOException {
    for (Edit edit : edits) {
      suggestions.add(suggestion(edit));
    }
    matches = vocabulary.row(words(edits));
  }

  Suggestion suggestion(Edit edit) throws IOException {
    return new Suggestion(
        edit.completes ? Suggestion.Kind.completion : Suggestion.Kind.correction,
        tokens.get(edit.first).start,
        tokens.get(edit.last).end,
        joined(edit.words),
        vocabulary.locate(edit.words, edit.context));
  }

  /** Has the search look for the edited clause as well. */
  void offer(Suggestion.Kind kind, List<Edit> edits) {
    StringBuilder text = new StringBuilder();
    int done = start;
    for (Edit edit : edits) {
      text.append(typed(done, tokens.get(edit.first).start)).append(joined(edit.words));
      done = tokens.get(edit.last).end;
    }
    suggestions.add(new Suggestion(kind, start, end, text + typed(done, end), null));
  }

  /** So that a signed word or a name stays one clause. */
  private String joined(List<String> words) {
    boolean takesSpace = isQuoted() || isPlain() && tokens.size() == 1;
    return String.join(takesSpace ? " " : "_", words);
  }
}
