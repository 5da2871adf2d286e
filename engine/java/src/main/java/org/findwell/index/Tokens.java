package org.findwell.index;

import java.util.Arrays;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.BytesTermAttribute;
import org.apache.lucene.analysis.tokenattributes.OffsetAttribute;
import org.apache.lucene.analysis.tokenattributes.PositionIncrementAttribute;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.BytesRef;

/** A Lucene field whose terms, positions and offsets were worked out beforehand. */
final class Tokens extends Field {
  private static final ThreadLocal<Replay> REPLAY = ThreadLocal.withInitial(Replay::new);

  private byte[][] terms = new byte[4][];
  private int[] places = new int[12];
  private int size;

  Tokens(String name, FieldType type) {
    super(name, type);
  }

  void add(byte[] term, int position, int start, int end) {
    if (size == terms.length) {
      terms = Arrays.copyOf(terms, size * 2);
      places = ArrayUtil.growExact(places, size * 6);
    }
    terms[size] = term;
    places[3 * size] = position;
    places[3 * size + 1] = start;
    places[3 * size + 2] = end;
    size++;
  }

  boolean isEmpty() {
    return size == 0;
  }

  @Override
  public TokenStream tokenStream(Analyzer unused, TokenStream reuse) {
    Replay replay = REPLAY.get();
    replay.tokens = this;
    return replay;
  }

  private static final class Replay extends TokenStream {
    private final BytesTermAttribute term = addAttribute(BytesTermAttribute.class);
    private final PositionIncrementAttribute step = addAttribute(PositionIncrementAttribute.class);
    private final OffsetAttribute offsets = addAttribute(OffsetAttribute.class);
    private final BytesRef bytes = new BytesRef();
    private Tokens tokens;
    private int next;

    @Override
    public void reset() {
      next = 0;
    }

    @Override
    public boolean incrementToken() {
      if (next == tokens.size) {
        return false;
      }
      int[] places = tokens.places;
      bytes.bytes = tokens.terms[next];
      bytes.length = bytes.bytes.length;
      term.setBytesRef(bytes);
      step.setPositionIncrement(places[3 * next] - (next == 0 ? -1 : places[3 * next - 3]));
      offsets.setOffset(places[3 * next + 1], places[3 * next + 2]);
      next++;
      return true;
    }

    @Override
    public void close() {
      tokens = null;
    }
  }
}
