package org.findwell.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.lucene.index.FilteredTermsEnum;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.util.BytesRef;
import org.findwell.analysis.Analysis;
import org.findwell.analysis.Analysis.Word;
import org.findwell.index.Layout;

/**
 * Finds the German and Dutch compounds that a word is part of, among a segment's own words. So it
 * needs no word list, and the index does not grow. engine/search/compounds.py asks for them.
 */
final class Compounds {
  private static final List<String> LANGUAGES = List.of("de", "nl");
  static final int SHORTEST_PART = 4;
  private static final int SHORTEST_OTHER_PART = 3;
  private static final int LONGEST_COMPOUND = 64;
  private static final Pattern VOWEL = Pattern.compile("[aeiouy]");

  /** Versicherung has no Sicherung in it. */
  private static final Pattern PREFIX =
      Pattern.compile("(un|on)?(ver|ent|zer|miss|ont|her)|(un|on|an|ab|auf|aus|ein|vor|zu|in|op|af|uit|aan)[bg]e");

  /** Schulter has no Schule in it. */
  private static final Pattern SUFFIX =
      Pattern.compile("[^aeiou]?(e[lmnrst]{1,2}|([ui]ng|ig|isch|ier|end)(e[mnrs]?|t)?)");

  /** By segment and field, the words that are long enough, between spaces. */
  private static final Map<IndexReader.CacheKey, Map<String, SoftReference<String>>> LONG_WORDS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private Compounds() {}

  static TermLookup containing(String text, Segment segment, Plan.Field field, Analysis analysis)
      throws IOException {
    TreeSet<BytesRef> stems = new TreeSet<>();
    for (String language : field.form() == Plan.Form.Standard ? LANGUAGES : List.<String>of()) {
      if (segment.snapshot.languages.contains(language)) {
        List<Word> words = analysis.words(text, language);
        if (words.size() == 1 && !words.getFirst().stop()) {
          collect(words.getFirst(), language, longWords(segment, field.name()), analysis, stems);
        }
      }
      segment.deadline.check();
    }
    return stems.isEmpty() ? null : segment.expand(Layout.STANDARD, field.name(), anyOf(stems));
  }

  private static Expansion anyOf(TreeSet<BytesRef> stems) {
    return terms ->
        new FilteredTermsEnum(terms.iterator()) {
          @Override
          protected BytesRef nextSeekTerm(BytesRef current) {
            return current == null ? stems.first() : stems.higher(current);
          }

          @Override
          protected AcceptStatus accept(BytesRef term) {
            return stems.contains(term) ? AcceptStatus.YES_AND_SEEK : AcceptStatus.NO_AND_SEEK;
          }
        };
  }

  /** Stems carry their language, so a word of another one that looks alike leads to no record. */
  private static void collect(
      Word word, String language, String words, Analysis analysis, TreeSet<BytesRef> stems)
      throws IOException {
    String title = new String(word.title()[0], UTF_8);
    String stem = new String(word.standard()[0], UTF_8).substring(language.length() + 1);
    String part = stem.length() >= SHORTEST_PART && title.startsWith(stem) ? stem : title;
    int first = part.length() >= SHORTEST_PART ? words.indexOf(part) : -1;
    for (int at = first; at >= 0; at = words.indexOf(part, at + 1)) {
      String before = words.substring(words.lastIndexOf(' ', at) + 1, at);
      String after = words.substring(at + part.length(), words.indexOf(' ', at));
      if (before.isEmpty() || isWord(before, PREFIX)) {
        boolean isLast =
            Arrays.equals(stemOf(part + after, language, analysis), word.standard()[0]);
        if (isLast ? !before.isEmpty() : isWord(after, SUFFIX)) {
          byte[] whole = stemOf(before + part + after, language, analysis);
          // The stem of laufende has lost its Ende, and would find laufen.
          if (whole.length - language.length() - 1 - before.length() >= SHORTEST_OTHER_PART) {
            stems.add(new BytesRef(whole));
          }
        }
      }
    }
    stems.remove(new BytesRef(word.standard()[0]));
  }

  private static boolean isWord(String letters, Pattern affix) {
    return letters.length() >= SHORTEST_OTHER_PART
        && VOWEL.matcher(letters).find()
        && !affix.matcher(letters).matches();
  }

  private static byte[] stemOf(String word, String language, Analysis analysis) throws IOException {
    return analysis.words(word, language).getFirst().catenated()[0];
  }

  /** Looking for a run of letters in one string is far faster than walking the dictionary. */
  private static String longWords(Segment segment, String field) throws IOException {
    Map<String, SoftReference<String>> byField =
        LONG_WORDS.computeIfAbsent(
            segment.reader.getCoreCacheHelper().getKey(), unused -> new ConcurrentHashMap<>());
    String words = byField.containsKey(field) ? byField.get(field).get() : null;
    if (words == null) {
      StringBuilder all = new StringBuilder(" ");
      Terms terms = segment.reader.terms(Layout.TITLE + field);
      TermsEnum each = terms == null ? TermsEnum.EMPTY : terms.iterator();
      for (BytesRef term; (term = each.next()) != null; ) {
        if (mayBeCompound(term)) {
          all.append(term.utf8ToString()).append(' ');
        }
      }
      byField.put(field, new SoftReference<>(words = all.toString()));
    }
    return words;
  }

  private static boolean mayBeCompound(BytesRef term) {
    for (int i = term.offset; i < term.offset + term.length; i++) {
      if (term.bytes[i] < 'a') {
        return false;
      }
    }
    return term.length >= SHORTEST_PART + SHORTEST_OTHER_PART && term.length <= LONGEST_COMPOUND;
  }
}
