package org.findwell.query;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.util.BytesRef;
import org.findwell.analysis.Analysis;
import org.findwell.analysis.Analysis.Word;
import org.findwell.index.Layout;
import org.findwell.index.TermSelection;

/**
 * The terms that a plan could match or suggest, and some more. Indexing only those makes a few
 * long records searchable in little more than the time it takes to read them.
 */
public final class PhraseTerms implements TermSelection {
  /** A typed word that stands for others too. `letters` has a bit for each that it holds. */
  private record Widened(String word, long letters, int edits, boolean isOpen) {
    /** An edit brings in one letter at most, and takes one away. */
    boolean mayBe(long others) {
      return Long.bitCount(letters & ~others) <= edits
          && (isOpen || Long.bitCount(others & ~letters) <= edits);
    }
  }

  private static final long ANY_LETTER = -1;

  /** Their stemmers can change a word's first letter. */
  private static final Set<String> STRIPPING_PREFIXES = Set.of("ga", "id", "nl");

  private final Set<BytesRef> terms = new HashSet<>();
  private final Set<BytesRef> wholes = new HashSet<>();
  private final List<Widened> widened = new ArrayList<>();
  private final List<String> parts = new ArrayList<>();
  private final Map<Word, Boolean> decided = new IdentityHashMap<>();

  /** By a word's first letter, a bit for each second with which it could have a wanted term. */
  private final long[] starts = new long[128];

  private final long joinedLetters;

  /** All typed words in a row. A word that they are parted or joined into is in it. */
  private final StringBuilder joined = new StringBuilder();

  public PhraseTerms(Plan plan, Collection<String> languages, Analysis analysis)
      throws IOException {
    plan.wholes().forEach(whole -> wholes.add(Layout.noneTerm(whole)));
    for (Plan.Clause clause : plan.clauses()) {
      List<String> texts = new ArrayList<>(List.of(clause.text()));
      clause.synonyms().values().forEach(texts::addAll);
      texts.addAll(clause.spellings() == null ? List.of() : clause.spellings());
      texts.forEach(text -> wholes.add(Layout.noneTerm(text)));
      clause.wholes().forEach(whole -> wholes.add(Layout.noneTerm(whole)));
      for (String language : languages) {
        for (String text : texts) {
          analysis.words(text, language).forEach(this::add);
        }
        for (String text : clause.punctuated() == null ? List.<String>of() : clause.punctuated()) {
          analysis.catenations(text, language).forEach(this::add);
        }
      }
      widen(clause, analysis.words(clause.text(), ""), plan.spelling());
    }
    int before = 0;
    for (int t : plan.spelling() == null ? new int[0] : plan.sequence()) {
      int start = joined.length();
      analysis.words(plan.clauses().get(t).text(), "").forEach(it -> joined.append(title(it)));
      for (String language : languages) { // two words as one, with any ending
        analysis.words(joined.substring(before), language).forEach(this::add);
      }
      before = start;
    }
    joinedLetters = letters(joined.toString());
    if (!parts.isEmpty() || languages.stream().anyMatch(STRIPPING_PREFIXES::contains)) {
      Arrays.fill(starts, ANY_LETTER);
    }
  }

  private void add(Word word) {
    terms.add(new BytesRef(word.title()[0]));
    addStart(title(word).replace("-", ""), false);
    for (int i = 0; i < word.wholeStems(); i++) {
      terms.add(new BytesRef(word.standard()[i]));
      String stem = new BytesRef(word.standard()[i]).utf8ToString();
      // English stemming keeps a word's first two letters, but for a few such as dying.
      boolean isSure = stem.startsWith("en:") && stem.length() > "en:die".length();
      addStart(stem.substring(stem.indexOf(':') + 1), !isSure);
    }
  }

  private void addStart(String term, boolean takesAnySecond) {
    if (!term.isEmpty() && term.charAt(0) < starts.length) {
      boolean isAny = takesAnySecond || term.length() == 1;
      starts[term.charAt(0)] |= isAny ? ANY_LETTER : 1L << term.charAt(1);
    }
  }

  @Override
  public boolean mayTake(char first, char second, long letters) {
    if ((starts[first] & 1L << second) != 0 || (letters & ~joinedLetters) == 0) {
      return true;
    }
    for (int w = 0; w < widened.size(); w++) {
      if (widened.get(w).mayBe(letters)) {
        return true;
      }
    }
    return false;
  }

  private void widen(Plan.Clause clause, List<Word> words, Plan.Spelling spelling) {
    for (Word each : words) {
      String word = title(each);
      int edits = Expansion.allowedEdits(word);
      if (clause.mode() == Plan.Mode.part) {
        parts.add(word.substring(0, Math.min(word.length(), Compounds.SHORTEST_PART)));
      } else if (spelling != null) {
        widened.add(new Widened(word, letters(word), Math.max(1, edits), false));
        if (spelling.prefix() || spelling.completions() > 0) {
          widened.add(new Widened(word, letters(word), Math.min(1, edits), true));
        }
      } else if (clause.mode() == Plan.Mode.prefix || clause.mode() == Plan.Mode.fuzzy) {
        boolean isOpen = clause.mode() == Plan.Mode.prefix || edits == 0;
        widened.add(new Widened(word, letters(word), isOpen ? 0 : edits, isOpen));
      }
    }
  }

  @Override
  public boolean takes(Word word) {
    Boolean known = decided.get(word);
    if (known == null) {
      decided.put(word, known = decide(word));
    }
    return known;
  }

  @Override
  public boolean takes(BytesRef wholeValue) {
    return !widened.isEmpty() || wholes.contains(wholeValue);
  }

  private boolean decide(Word word) {
    for (byte[] stem : word.standard()) {
      if (terms.contains(new BytesRef(stem))) {
        return true;
      }
    }
    for (byte[] title : word.title()) {
      BytesRef term = new BytesRef(title);
      boolean mayBeNear = !widened.isEmpty() || !parts.isEmpty();
      if (terms.contains(term) || mayBeNear && isNear(term.utf8ToString())) {
        return true;
      }
    }
    return false;
  }

  private boolean isNear(String word) {
    long letters = letters(word);
    for (Widened typed : widened) {
      if (typed.edits == 0 ? word.startsWith(typed.word) : typed.mayBe(letters)) {
        return true;
      }
    }
    return joined.indexOf(word) >= 0 || parts.stream().anyMatch(word::contains);
  }

  private static long letters(String word) {
    long letters = 0;
    for (int i = 0; i < word.length(); i++) {
      letters |= Character.isHighSurrogate(word.charAt(i)) ? 0 : 1L << word.charAt(i);
    }
    return letters;
  }

  private static String title(Word word) {
    return new BytesRef(word.title()[0]).utf8ToString();
  }
}
