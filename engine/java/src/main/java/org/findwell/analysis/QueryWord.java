package org.findwell.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.findwell.analysis.Analysis.Word;

/** One position of a typed text, for Python to look up. A stop word has no stems. */
record QueryWord(String title, List<String> stems) {

  /** `catenated` asks for what the whole text is without its punctuation, instead of its words. */
  record Text(String text, String language, boolean catenated) {}

  static List<QueryWord> in(Text text, Analysis analysis) throws IOException {
    List<Word> analysed =
        text.catenated()
            ? analysis.catenations(text.text(), text.language())
            : analysis.words(text.text(), text.language());
    List<QueryWord> words = new ArrayList<>();
    for (Word word : analysed) {
      List<String> stems = new ArrayList<>();
      for (int i = 0; i < word.wholeStems(); i++) {
        stems.add(new String(word.standard()[i], UTF_8));
      }
      words.add(new QueryWord(new String(word.title()[0], UTF_8), stems));
    }
    return words;
  }
}
