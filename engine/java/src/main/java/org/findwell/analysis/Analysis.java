package org.findwell.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.icu.text.FilteredNormalizer2;
import com.ibm.icu.text.Normalizer2;
import com.ibm.icu.text.UnicodeSet;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.WordlistLoader;
import org.apache.lucene.analysis.custom.CustomAnalyzer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.findwell.Json;

/**
 * Turns text into terms as engine/model/analysis.py specifies. Text is cut into tokens once for both
 * forms, and a token's terms are cached. Only a token that is not ASCII runs the stock filters.
 */
public final class Analysis {
  record Component(String name, Map<String, String> options) {}

  /** `stopList` names one of Lucene's, and `stopWords` are further ones. */
  record Language(
      List<Component> stemmer, String stopList, List<String> stopWords, boolean decimalComma) {}

  record Recipe(
      String normalized,
      int[][] unspaced,
      List<Component> filters,
      Map<String, Language> languages) {}

  /** A token's terms: the whole word's first, then its parts'. */
  public record Word(byte[][] title, byte[][] standard, int wholeStems) {
    public boolean stop() {
      return wholeStems == 0;
    }

    /** What stands for it among the catenated terms: its stems, or for lack of any, itself. */
    public byte[][] catenated() {
      return stop() ? Arrays.copyOf(title, 1) : Arrays.copyOf(standard, wholeStems);
    }

    public boolean isOption() {
      return title[0][0] == '-';
    }
  }

  /** Offsets are in code points. */
  public interface Sink {
    void accept(Word word, int start, int end);
  }

  /** Spares a reader that wants few words the analysis of most others. */
  public interface Sieve {
    /**
     * Asked of a plain word of ASCII letters, with its first two in lower case, and a bit for each
     * that it holds. A word of one letter has a space for its second.
     */
    boolean mayTake(char first, char second, long letters);

    /** The offset from which no word is passed over. */
    default int limit() {
      return Integer.MAX_VALUE;
    }

    /** Told of the words that were passed over. */
    default void skipped(int words) {}
  }

  private record Stemming(Analyzer stemmer, Set<String> stopWords) {}

  private static final Language UNSTEMMED = new Language(List.of(), null, List.of(), false);

  private final Recipe recipe;
  private final BitSet unspaced = new BitSet();
  private final Map<String, WordCache.Loader> languages = new ConcurrentHashMap<>();
  private final WordCache cache = new WordCache();

  // These two load ICU's tables, which ASCII does not need.
  private volatile Analyzer filters;
  private volatile Normalizer2 normalizer;

  public Analysis(byte[] json) throws IOException {
    recipe = Json.read(json, Recipe.class);
    for (int[] range : recipe.unspaced()) {
      unspaced.set(range[0], range[1] + 1);
    }
  }

  /** The words of each text, as a search looks for them. */
  public byte[] queryWords(byte[] json) throws IOException {
    List<List<QueryWord>> words = new ArrayList<>();
    for (QueryWord.Text text : Json.read(json, QueryWord.Text[].class)) {
      words.add(QueryWord.in(text, this));
    }
    return Json.write(words);
  }

  public void analyse(String text, String language, Sink sink) throws IOException {
    analyse(text, language, sink, null);
  }

  /** `catenated` gets what a Catenator finds, each just before `sink` gets its first word. */
  public void analyse(String text, String language, Sink sink, Sink catenated) throws IOException {
    analyse(text, language, sink, catenated, null);
  }

  public void analyse(String text, String language, Sink sink, Sink catenated, Sieve sieve)
      throws IOException {
    WordCache.Loader loader = languages.computeIfAbsent(language, this::loader);
    NormalizedText normal = new NormalizedText(text, this::normalizer);
    Tokenizer tokens = new Tokenizer(unspaced, normal.text);
    Catenator.Sink spelt =
        (spelling, start, end) -> {
          Word word = cache.get(spelling, 0, spelling.length(), loader);
          catenated.accept(word, normal.start(start), normal.end(end));
        };
    Catenator catenator =
        catenated == null
            ? null
            : new Catenator(normal.text, tokens, language(language).decimalComma(), spelt);
    while (true) {
      if (sieve != null) {
        sieve.skipped(tokens.skip(sieve, sieve.limit() - normal.end(tokens.end)));
      }
      if (!tokens.next()) {
        return;
      }
      Word word = cache.get(normal.text, tokens.start, tokens.end, loader);
      if (word.title().length > 0) {
        if (catenator != null) {
          catenator.catenate();
        }
        sink.accept(word, normal.start(tokens.start), normal.end(tokens.end));
      }
    }
  }

  /** The name, number or option that the whole text is, as one word. It can be two of them. */
  public List<Word> catenations(String text, String language) throws IOException {
    record Found(Word word, int start, int end) {}
    List<Found> words = new ArrayList<>();
    List<Found> catenated = new ArrayList<>();
    analyse(
        text,
        language,
        (word, start, end) -> words.add(new Found(word, start, end)),
        (word, start, end) -> catenated.add(new Found(word, start, end)));
    catenated.removeIf(it -> it.start > words.getFirst().start || it.end < words.getLast().end);
    return catenated.stream().map(Found::word).toList();
  }

  public List<Word> words(String text, String language) throws IOException {
    List<Word> words = new ArrayList<>();
    analyse(text, language, (word, start, end) -> words.add(word));
    return words;
  }

  /**
   * A stemmer needs the accents, and people leave them out. So an accented word gets the stem of
   * its own spelling as well as that of its folded one.
   */
  private Word word(String token, String language, Stemming stemming) throws IOException {
    boolean accented = !isAscii(token);
    Set<String> title = accented ? terms(filters(), token) : AsciiTerms.of(token);
    String whole = title.isEmpty() ? "" : title.iterator().next();
    String spelt = accented ? lowerCase(token, language) : whole;
    boolean stop = stemming.stopWords().contains(spelt);
    Set<String> standard = new LinkedHashSet<>();
    if (!stop && !title.isEmpty()) {
      standard.add(language + ":" + stem(whole, stemming));
      if (!spelt.equals(whole)) {
        standard.add(language + ":" + fold(stem(spelt, stemming)));
      }
    }
    int wholeStems = standard.size();
    for (String part : title) {
      if (!part.equals(whole) && !stemming.stopWords().contains(part)) {
        standard.add(language + ":" + stem(part, stemming));
      }
    }
    return new Word(encode(title), encode(standard), wholeStems);
  }

  private static String lowerCase(String token, String language) {
    return token.toLowerCase(Locale.of(language)).replace("\u00ad", "");
  }

  private static boolean isAscii(String token) {
    return token.getBytes(UTF_8).length == token.length();
  }

  private Analyzer filters() throws IOException {
    if (filters == null) {
      filters = forOneToken(recipe.filters());
    }
    return filters;
  }

  private Normalizer2 normalizer() {
    if (normalizer == null) {
      UnicodeSet characters = new UnicodeSet(recipe.normalized()).freeze();
      normalizer = new FilteredNormalizer2(Normalizer2.getNFKCInstance(), characters);
    }
    return normalizer;
  }

  private static String stem(String word, Stemming stemming) throws IOException {
    return firstTerm(stemming.stemmer(), word);
  }

  private String fold(String word) throws IOException {
    return isAscii(word) ? word : firstTerm(filters(), word);
  }

  private static String firstTerm(Analyzer analyzer, String word) throws IOException {
    Set<String> terms = terms(analyzer, word);
    return terms.isEmpty() ? word : terms.iterator().next();
  }

  /** It has no stem, since --force is not --forced. */
  private Word option(String spelling) throws IOException {
    Set<String> title = Set.of(fold(spelling.toLowerCase(Locale.ROOT)));
    return new Word(encode(title), new byte[0][], 0);
  }

  private Language language(String code) {
    return recipe.languages().getOrDefault(code, UNSTEMMED);
  }

  private WordCache.Loader loader(String code) {
    Language language = language(code);
    try {
      Set<String> stopWords = new HashSet<>(language.stopWords());
      if (language.stopList() != null) {
        wordList(language.stopList()).forEach(word -> stopWords.add(new String((char[]) word)));
      }
      for (String word : List.copyOf(stopWords)) {
        stopWords.add(fold(word));
      }
      Stemming stemming = new Stemming(forOneToken(language.stemmer()), stopWords);
      return token -> token.startsWith("-") ? option(token) : word(token, code, stemming);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static CharArraySet wordList(String name) throws IOException {
    String path = "/org/apache/lucene/analysis/" + name;
    try (InputStream list = CustomAnalyzer.class.getResourceAsStream(path)) {
      return name.startsWith("snowball/")
          ? WordlistLoader.getSnowballWordSet(list)
          : WordlistLoader.getWordSet(list, "#");
    }
  }

  private static Analyzer forOneToken(List<Component> filters) throws IOException {
    CustomAnalyzer.Builder builder = CustomAnalyzer.builder().withTokenizer("keyword");
    for (Component filter : filters) {
      builder.addTokenFilter(filter.name(), new HashMap<>(filter.options()));
    }
    return builder.build();
  }

  private static Set<String> terms(Analyzer analyzer, String token) throws IOException {
    Set<String> terms = new LinkedHashSet<>();
    try (TokenStream stream = analyzer.tokenStream("", token)) {
      CharTermAttribute term = stream.addAttribute(CharTermAttribute.class);
      stream.reset();
      while (stream.incrementToken()) {
        if (!term.isEmpty()) {
          terms.add(term.toString());
        }
      }
      stream.end();
    }
    return terms;
  }

  private static byte[][] encode(Set<String> terms) {
    byte[][] encoded = new byte[terms.size()][];
    int size = 0;
    for (String term : terms) {
      encoded[size++] = term.getBytes(UTF_8);
    }
    return encoded;
  }
}
