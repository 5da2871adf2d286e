package org.findwell.index;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.FloatPoint;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.SortedSetDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.IndexOptions;
import org.apache.lucene.util.BytesRef;
import org.findwell.analysis.Analysis;

/** A record's new state. Version 0 deletes it; without `texts`, only its numbers change. */
public record Change(
    String id,
    long version,
    String language,
    boolean unindexed,
    Fingerprint.Origin origin,
    List<Text> texts,
    List<Numbers> numbers,
    List<String> readers,
    List<String> acls,
    Outline outline) {

  record Value(String text, int offset, String sid) {}

  record Text(String name, boolean keyword, List<Value> values) {}

  record Numbers(String name, double[] values) {
    Field docValues() {
      return new BinaryDocValuesField(Layout.NUMBERS + name, Layout.pack(values));
    }
  }

  static final FieldType WORDS =
      type(IndexOptions.DOCS_AND_FREQS_AND_POSITIONS_AND_OFFSETS, false);
  static final FieldType WHOLE_VALUES =
      type(IndexOptions.DOCS_AND_FREQS_AND_POSITIONS_AND_OFFSETS, true);
  private static final FieldType MARKERS = type(IndexOptions.DOCS_AND_FREQS_AND_POSITIONS, true);

  List<Field> document(Analysis analysis, TermSelection selection) throws IOException {
    List<Field> document = new ArrayList<>();
    for (Numbers field : numbers) {
      document.add(field.docValues());
      for (double value : field.values()) {
        document.add(new FloatPoint(Layout.POINTS + field.name(), (float) value));
      }
    }
    Allowance allowance = new Allowance();
    for (Text text : texts) {
      TextFields fields = new TextFields(text, document, allowance, selection);
      boolean isDivided = outline != null && outline.field().equals(text.name());
      fields.fingerprint = fingerprintOf(text, analysis);
      fields.runStarts = isDivided ? outline.starts() : fields.runStarts;
      fields.addAll(analysis, language);
      if (isDivided) {
        var names = new Outline.Names(outline.names(), analysis, language, allowance, selection);
        outline.addTo(document, fields.runPositions, names);
      }
    }
    document.addAll(identity(unindexed || allowance.isSpent()));
    return document;
  }

  /** Null but for the one field that it is taken of. */
  Fingerprint.Builder fingerprintOf(Text text, Analysis analysis) throws IOException {
    boolean isTaken = origin != null && origin.field().equals(text.name());
    return isTaken ? new Fingerprint.Builder(origin, analysis, language) : null;
  }

  /** The length of all its texts. */
  int characters() {
    int sum = 0;
    for (Text text : texts == null ? List.<Text>of() : texts) {
      for (Value value : text.values()) {
        sum += value.text().length();
      }
    }
    return sum;
  }

  List<Field> identity(boolean reported) {
    List<Field> document = new ArrayList<>();
    document.add(new StringField(Layout.ID, id, Field.Store.NO));
    document.add(new StringField(Layout.LANGUAGE, language, Field.Store.NO));
    document.add(NumericDocValuesField.indexedField(Layout.VERSION, version));
    if (reported) {
      document.add(new StringField(Layout.UNINDEXED, Layout.UNINDEXED, Field.Store.NO));
    }
    if (readers != null) {
      document.add(new StringField(Layout.READERS, Layout.HAS_READERS, Field.Store.NO));
      for (String name : readers) {
        document.add(new StringField(Layout.READERS, Layout.exactTerm(name), Field.Store.NO));
      }
    }
    for (String list : acls == null ? List.<String>of() : acls) {
      document.add(new StringField(Layout.ACCESS_LISTS, list, Field.Store.NO));
    }
    return document;
  }

  Field[] numberFields() {
    return numbers.stream()
        .flatMap(
            n -> Stream.of(n.docValues(), new NumericDocValuesField(Layout.PATCHED + n.name(), 1)))
        .toArray(Field[]::new);
  }

  private static FieldType type(IndexOptions options, boolean omitNorms) {
    FieldType type = new FieldType();
    type.setIndexOptions(options);
    type.setOmitNorms(omitNorms);
    type.freeze();
    return type;
  }

  /** The three forms of one field. They share positions, so one set of sub-id markers serves. */
  private static final class TextFields implements Analysis.Sink, Analysis.Sieve {
    private final Text text;
    private final List<Field> document;
    private final Allowance allowance;
    private final TermSelection selection;
    private final Set<BytesRef> labelled = new HashSet<>();
    private final Tokens standard;
    private final Tokens title;
    private final Tokens catenated;
    private int position;
    private int offset;

    private Fingerprint.Builder fingerprint;

    /** The offsets at which the runs of a divided text start. */
    private int[] runStarts = {};

    /** The position of each run's first word, and then the one after the last word. */
    private int[] runPositions;

    private int run;

    TextFields(Text text, List<Field> document, Allowance allowance, TermSelection selection) {
      this.allowance = allowance;
      this.selection = selection;
      this.text = text;
      this.document = document;
      standard = new Tokens(Layout.STANDARD + text.name(), WORDS);
      title = new Tokens(Layout.TITLE + text.name(), WORDS);
      catenated = new Tokens(Layout.CATENATED + text.name(), WHOLE_VALUES);
    }

    void addAll(Analysis analysis, String language) throws IOException {
      Tokens none = new Tokens(Layout.NONE + text.name(), WHOLE_VALUES);
      Tokens sids = new Tokens(Layout.SIDS + text.name(), MARKERS);
      runPositions = new int[runStarts.length + 1];
      for (Value value : text.values()) {
        if (fingerprint != null) {
          fingerprint.beginValue(value.text());
        }
        int first = position;
        offset = value.offset();
        Analysis.Sieve sieve = selection == TermSelection.ALL ? null : this;
        analysis.analyse(value.text(), language, this, this::acceptCatenated, sieve);
        Arrays.fill(runPositions, run, runPositions.length, position);
        int end = offset + value.text().codePointCount(0, value.text().length());
        BytesRef whole = Layout.noneTerm(value.text());
        none.add(whole.bytes, first, offset, end);
        if (value.sid() != null) {
          byte[] sid = Layout.exactTerm(value.sid()).bytes;
          sids.add(sid, first, 0, 0);
          sids.add(sid, position + 1, 0, 0);
        }
        position += Layout.VALUE_GAP;
        if (selection == TermSelection.ALL && (text.keyword() || labelled.add(whole))) {
          addForFilters(value.text());
        }
      }
      Stream.of(standard, title, catenated, none, sids)
          .filter(tokens -> !tokens.isEmpty())
          .forEach(document::add);
      if (fingerprint != null && fingerprint.build(0) instanceof BytesRef made) {
        document.add(new BinaryDocValuesField(Layout.FINGERPRINT, made));
      }
    }

    private void addForFilters(String value) {
      BytesRef label = Layout.label(value, text.keyword());
      document.add(new SortedSetDocValuesField(Layout.LABELS + text.name(), label));
      if (text.keyword()) {
        BytesRef exact = Layout.exactTerm(value);
        document.add(new StringField(Layout.KEYWORD + text.name(), exact, Field.Store.NO));
      }
    }

    private void acceptCatenated(Analysis.Word word, int start, int end) {
      if (selection.takes(word) && allowance.admits(word, position)) {
        for (byte[] term : word.catenated()) {
          catenated.add(term, position, offset + start, offset + end);
        }
      }
    }

    @Override
    public boolean mayTake(char first, char second, long letters) {
      return selection.mayTake(first, second, letters);
    }

    /** A run's first word must be seen, for its position. */
    @Override
    public int limit() {
      return run < runStarts.length ? runStarts[run] - offset : Integer.MAX_VALUE;
    }

    @Override
    public void skipped(int words) {
      position += words;
    }

    @Override
    public void accept(Analysis.Word word, int start, int end) {
      boolean isTaken = selection.takes(word);
      if (isTaken && !allowance.admits(word, position)) {
        return;
      }
      while (run < runStarts.length && runStarts[run] <= offset + start) {
        runPositions[run++] = position;
      }
      if (!isTaken) {
        position++;
        return;
      }
      for (byte[] term : word.title()) {
        title.add(term, position, offset + start, offset + end);
      }
      for (byte[] term : word.standard()) {
        standard.add(term, position, offset + start, offset + end);
      }
      if (fingerprint != null) {
        fingerprint.add(word, start, end);
      }
      position++;
    }
  }
}
