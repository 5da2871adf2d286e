package org.findwell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.WordlistLoader;
import org.apache.lucene.analysis.custom.CustomAnalyzer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.OffsetAttribute;

/**
 * Runs the stock components that engine/analysis.py names. Text is cut into tokens once for both
 * forms, and each distinct token passes through the filters once and is then remembered.
 */
public final class Analysis {
  private static final int REMEMBERED_WORDS = 120_000;

  record Component(String name, Map<String, String> options) {}

  record Language(Component stemmer, String stopWords) {}

  record Recipe(Component tokenizer, List<Component> filters, Map<String, Language> languages) {}

  /** A token's terms: the whole word first, then its parts. A stop word has no stem of its own. */
  record Word(byte[][] title, byte[][] standard, boolean stop) {}

  /** Offsets are in code points. */
  interface Sink {
    void accept(Word word, int start, int end);
  }

  private record Stemming(Analyzer stemmer, Set<String> stopWords, Map<String, Word> words) {}

  private final Recipe recipe;
  private final Analyzer tokenizer;
  private final Analyzer filters;
  private final Map<String, Stemming> languages = new ConcurrentHashMap<>();

  public Analysis(byte[] json) throws IOException {
    recipe = Json.read(json, Recipe.class);
    Component cut = recipe.tokenizer();
    tokenizer =
        CustomAnalyzer.builder().withTokenizer(cut.name(), new HashMap<>(cut.options())).build();
    filters = forOneToken(recipe.filters());
  }

  void analyse(String text, String language, Sink sink) throws IOException {
    Stemming stemming = languages.computeIfAbsent(language, this::load);
    try (TokenStream tokens = tokenizer.tokenStream("", text)) {
      OffsetAttribute offsets = tokens.addAttribute(OffsetAttribute.class);
      tokens.reset();
      int units = 0;
      int codePoints = 0;
      while (tokens.incrementToken()) {
        int start = codePoints + text.codePointCount(units, offsets.startOffset());
        units = offsets.endOffset();
        codePoints = start + text.codePointCount(offsets.startOffset(), units);
        String token = text.substring(offsets.startOffset(), units);
        Word word = stemming.words().get(token);
        if (word == null) {
          word = learn(token, language, stemming);
        }
        if (word.title().length > 0) {
          sink.accept(word, start, codePoints);
        }
      }
      tokens.end();
    }
  }

  List<Word> words(String text, String language) throws IOException {
    List<Word> words = new ArrayList<>();
    analyse(text, language, (word, start, end) -> words.add(word));
    return words;
  }

  private Word learn(String token, String language, Stemming stemming) throws IOException {
    Set<String> title = terms(filters, token);
    Set<String> standard = new LinkedHashSet<>();
    for (String term : title) {
      if (!stemming.stopWords().contains(term)) {
        Set<String> stems = terms(stemming.stemmer(), term);
        standard.add(language + ":" + (stems.isEmpty() ? term : stems.iterator().next()));
      }
    }
    boolean stop = !title.isEmpty() && stemming.stopWords().contains(title.iterator().next());
    Word word = new Word(encode(title), encode(standard), stop);
    if (languages.values().stream().mapToInt(known -> known.words().size()).sum()
        > REMEMBERED_WORDS) {
      languages.values().forEach(known -> known.words().clear());
    }
    stemming.words().put(token, word);
    return word;
  }

  private Stemming load(String code) {
    Language language = recipe.languages().get(code);
    try {
      List<Component> stemmer = language == null ? List.of() : List.of(language.stemmer());
      Set<String> stopWords = new HashSet<>();
      if (language != null && language.stopWords() != null) {
        for (Object word : wordList(language.stopWords())) {
          terms(filters, new String((char[]) word)).stream().limit(1).forEach(stopWords::add);
        }
      }
      return new Stemming(forOneToken(stemmer), stopWords, new ConcurrentHashMap<>());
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
    return terms.stream().map(term -> term.getBytes(UTF_8)).toArray(byte[][]::new);
  }
}
