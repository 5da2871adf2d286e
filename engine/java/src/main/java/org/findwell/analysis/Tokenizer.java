package org.findwell.analysis;

import java.util.BitSet;

/**
 * Cuts text into the tokens that the pattern in engine/model/analysis.py specifies, without running
 * it. Offsets are in UTF-16 units.
 */
final class Tokenizer {
  private static final int LONGEST_RUN = 255;
  private static final int LONGEST_VERSION_PART = 63;
  private static final int MOST_VERSION_PARTS = 8;
  private static final int MOST_MARKS = 4;
  private static final int SOFT_HYPHEN = 0xad;
  private static final int MARKS =
      1 << Character.NON_SPACING_MARK
          | 1 << Character.COMBINING_SPACING_MARK
          | 1 << Character.ENCLOSING_MARK;
  private static final int NUMBERS =
      1 << Character.DECIMAL_DIGIT_NUMBER
          | 1 << Character.LETTER_NUMBER
          | 1 << Character.OTHER_NUMBER;

  int start;
  int end;

  private final BitSet unspaced;
  private final String text;

  /** Each of the `unspaced` characters is a token of its own. */
  Tokenizer(BitSet unspaced, String text) {
    this.unspaced = unspaced;
    this.text = text;
  }

  boolean next() {
    for (start = end; start < text.length(); ) {
      int first = text.codePointAt(start);
      if (isLetter(first)) {
        end = endOfWord(start);
        return true;
      }
      if (first > 127 && unspaced.get(first)) {
        end = afterMarks(start + Character.charCount(first));
        return true;
      }
      start += Character.charCount(first);
    }
    return false;
  }

  /**
   * Passes over the plain words that the sieve refuses, within so many characters, and counts them.
   * It stops at whatever could be more than one term: capitals, digits, joining signs and accents.
   */
  int skip(Analysis.Sieve sieve, int characters) {
    int words = 0;
    int limit = (int) Math.min(text.length() - 2, (long) end + characters);
    for (int at = end; at < limit; ) {
      char first = text.charAt(at);
      if (first > 127 || isDigit(first)) {
        break;
      }
      if (!isLetter(first)) {
        at++;
        continue;
      }
      first |= 'a' - 'A';
      long letters = 1L << first;
      int after = at + 1;
      char next;
      while ((next = text.charAt(after)) >= 'a' && next <= 'z' && after < limit) {
        letters |= 1L << next;
        after++;
      }
      boolean joinsNothing = next != '+' && next != '#' && isPlainSign(after + 1);
      boolean isApart = next == ' ' || next == '\n' || joinsNothing && isPlainSign(after);
      char second = after == at + 1 ? ' ' : text.charAt(at + 1);
      if (!isApart || after - at > LONGEST_RUN || sieve.mayTake(first, second, letters)) {
        break;
      }
      words++;
      end = at = after;
    }
    return words;
  }

  private boolean isPlainSign(int at) {
    return text.charAt(at) < 128 && !isLetter(text.charAt(at));
  }

  /** Where the token that starts here ends, if it is one of letters or digits; otherwise here. */
  int endOfWord(int at) {
    int letters = afterLetters(at, LONGEST_RUN);
    return letters == at ? at : afterLanguageSign(afterVersion(letters));
  }

  private int afterLetters(int at, int most) {
    for (int c; most > 0 && isLetter(c = codePoint(at)); most--) {
      at += Character.charCount(c);
    }
    return at;
  }

  /** The rest of 3.11.2 or 1.0rc1. */
  private int afterVersion(int at) {
    for (int part = 0; part < MOST_VERSION_PARTS; part++) {
      if (codePoint(at) != '.' || !isDigit(codePoint(at - 1)) || !isDigit(codePoint(at + 1))) {
        break;
      }
      at = afterLetters(at + 2, LONGEST_VERSION_PART);
    }
    return at;
  }

  /** The sign of C++ or C#, which a digit may follow, but no other letter. */
  private int afterLanguageSign(int at) {
    int after;
    if (codePoint(at) == '+' && codePoint(at + 1) == '+') {
      after = at + 2;
    } else if (codePoint(at) == '#' && followsLoneLetter(at)) {
      after = at + 1;
    } else {
      return at;
    }
    return isLetter(codePoint(after)) && !isDigit(codePoint(after)) ? at : after;
  }

  private boolean followsLoneLetter(int at) {
    int last = text.codePointBefore(at);
    int before = at - Character.charCount(last);
    return Character.isLetter(last) && (before == 0 || !isLetter(text.codePointBefore(before)));
  }

  private int afterMarks(int at) {
    for (int marks = 0; marks < MOST_MARKS; marks++) {
      int c = codePoint(at);
      if (!isOfType(c, MARKS)) {
        break;
      }
      at += Character.charCount(c);
    }
    return at;
  }

  private int codePoint(int at) {
    return at < text.length() ? text.codePointAt(at) : ' ';
  }

  /** Whether words are made of it, as they are of digits and marks too. */
  private boolean isLetter(int c) {
    if (c < 128) {
      return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || isDigit(c);
    }
    return (Character.isLetter(c) || isOfType(c, MARKS | NUMBERS) || c == SOFT_HYPHEN)
        && !unspaced.get(c);
  }

  private static boolean isOfType(int c, int types) {
    return (types >> Character.getType(c) & 1) != 0;
  }

  static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }
}
