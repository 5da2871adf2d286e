package org.findwell.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.findwell.index.SectionTable.WHOLE;

import java.io.IOException;
import java.util.List;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Field;
import org.apache.lucene.store.ByteBuffersDataOutput;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.compress.LZ4;
import org.findwell.analysis.Analysis;

/**
 * The sections of a record's body, as engine/model/sections.py reads them. {@link SectionTable} and
 * {@link HeadingTable} read what it writes.
 */
record Outline(
    String field, String names, List<Section> sections, int[] starts, int[] owners, String slug) {

  record Section(SectionTable.Kind kind, String heading, String anchor, String name, int opening) {}

  /** `positions` are those at which the runs start in the text, and its end. */
  void addTo(List<Field> document, int[] positions, Names indexed) throws IOException {
    int[] lengths = new int[sections.size()];
    for (int run = 0; run < starts.length; run++) {
      if (owners[run] != SectionTable.LISTING) {
        lengths[owners[run]] += positions[run + 1] - positions[run];
      }
    }
    var table = new ByteBuffersDataOutput();
    int headline = 0;
    for (int s = 0; s < lengths.length; s++) {
      headline = sections.get(s).kind() == SectionTable.Kind.headline ? s : headline;
    }
    table.writeInt(starts.length);
    table.writeInt(lengths.length);
    table.writeInt(headline);
    for (int run = 0; run < starts.length; run++) {
      table.writeInt(positions[run + 1]);
      table.writeInt(owners[run]);
    }
    for (int s = 0; s < lengths.length; s++) {
      int kind = sections.get(s).kind().ordinal() << SectionTable.NAME_WORDS;
      table.writeInt(lengths[s]);
      table.writeInt(kind | indexed.add(s, sections.get(s).name()));
      if (s == headline && slug != null) {
        indexed.addWhole(slug, SectionTable.SLUG);
      }
    }
    document.add(new BinaryDocValuesField(Layout.SECTIONS, new BytesRef(table.toArrayCopy())));
    document.add(new BinaryDocValuesField(Layout.HEADINGS, headings()));
    indexed.addTo(document);
  }

  private BytesRef headings() throws IOException {
    var table = new ByteBuffersDataOutput();
    var texts = new ByteBuffersDataOutput();
    for (int start : starts) {
      table.writeInt(start);
    }
    for (Section section : sections) {
      String both = orEmpty(section.heading()) + "\n" + orEmpty(section.anchor());
      texts.writeBytes(both.getBytes(UTF_8));
      table.writeInt(section.opening());
      table.writeInt((int) texts.size());
    }
    byte[] plain = texts.toArrayCopy();
    LZ4.compress(plain, 0, plain.length, table, new LZ4.FastCompressionHashTable());
    return new BytesRef(table.toArrayCopy());
  }

  private static String orEmpty(String text) {
    return text == null ? "" : text;
  }

  /**
   * The sections' names in the forms of a text field. A term's position tells its section,
   * and its end offset how much of its word it is, as `skip` is part of `skipIf`. The field
   * has no length, since a name counts no less on a page that defines many.
   */
  static final class Names implements Analysis.Sink {
    private final Analysis analysis;
    private final String language;
    private final Allowance allowance;
    private final TermSelection selection;
    private final Tokens standard;
    private final Tokens title;
    private final Tokens catenated;
    private final Tokens none;
    private int first;
    private int words;
    private int contentWords;

    Names(
        String field,
        Analysis analysis,
        String language,
        Allowance allowance,
        TermSelection selection) {
      this.selection = selection;
      this.analysis = analysis;
      this.language = language;
      this.allowance = allowance;
      standard = new Tokens(Layout.STANDARD + field, Change.WHOLE_VALUES);
      title = new Tokens(Layout.TITLE + field, Change.WHOLE_VALUES);
      catenated = new Tokens(Layout.CATENATED + field, Change.WHOLE_VALUES);
      none = new Tokens(Layout.NONE + field, Change.WHOLE_VALUES);
    }

    /** Returns a bit for each of its words that is no stop word. */
    private int add(int section, String name) throws IOException {
      first = section << SectionTable.NAME_BITS;
      words = contentWords = 0;
      if (name != null && isWanted(name)) {
        analysis.analyse(name, language, this, this::acceptCatenated);
        addWhole(name, WHOLE);
        if (SectionNames.unqualified(name) instanceof String last) {
          addWhole(last, WHOLE / 2);
        }
      }
      return contentWords;
    }

    /** A name with no word of the selection scores nothing, whatever else is known of it. */
    private boolean isWanted(String name) throws IOException {
      if (selection == TermSelection.ALL) {
        return true;
      }
      boolean[] isWanted = {false};
      Analysis.Sink sink = (word, start, end) -> isWanted[0] |= selection.takes(word);
      analysis.analyse(name + "  ", language, sink, sink, selection);
      return isWanted[0];
    }

    private void addWhole(String name, int endOffset) {
      BytesRef whole = Layout.noneTerm(name);
      if (selection.takes(whole)) {
        none.add(whole.bytes, first, 0, endOffset);
      }
    }

    private void acceptCatenated(Analysis.Word word, int start, int end) {
      boolean isTaken = words < SectionTable.NAME_WORDS && selection.takes(word);
      if (isTaken && allowance.admits(word, first + words)) {
        for (byte[] term : word.catenated()) {
          catenated.add(term, first + words, 0, WHOLE);
        }
      }
    }

    @Override
    public void accept(Analysis.Word word, int start, int end) {
      int position = first + words;
      if (words == SectionTable.NAME_WORDS || !allowance.admits(word, position)) {
        return;
      }
      contentWords |= word.stop() ? 0 : 1 << words;
      words++;
      if (!selection.takes(word)) {
        return;
      }
      int length = word.title()[0].length;
      for (byte[] term : word.title()) {
        title.add(term, position, 0, Math.min(WHOLE, WHOLE * term.length / length));
      }
      int parts = Math.max(1, word.title().length - 1);
      for (int i = 0; i < word.standard().length; i++) {
        int share = i < word.wholeStems() ? WHOLE : WHOLE / parts;
        standard.add(word.standard()[i], position, 0, share);
      }
    }

    private void addTo(List<Field> document) {
      for (Tokens form : List.of(standard, title, catenated, none)) {
        if (!form.isEmpty()) {
          document.add(form);
        }
      }
    }
  }
}
