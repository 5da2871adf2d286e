package org.findwell.index;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.lucene.util.BytesRef;
import org.findwell.analysis.Analysis;

/**
 * What tells whether two records are near-copies: a MinHash of the pairs of words in one field, and
 * two keys, of which copies share at least one. A key of 0 is none.
 *
 * <p>The MinHash takes one hash for each pair, sorts the pairs into 64 bins, and keeps four bits of
 * each bin's lowest. Lucene's MinHashFilter would analyse the text again, and index its result.
 *
 * @param page stands for the address without its version and view
 * @param details stands for the words in which texts from one template differ
 * @param field the hash code of the field's name
 */
public record Fingerprint(int page, int details, int field, long version, int view, long[] bins) {

  /** engine/model/copies.py says what each part means. */
  record Origin(String field, String page, long version, int view) {}

  /** As in runtime/variants.py. */
  public static final int SOURCE_VIEW = 2;

  private static final int BINS = 64;
  private static final int BINS_PER_LONG = 16;
  private static final int BIN_VALUES = 15;
  private static final long LOW_BIT_OF_EACH_BIN = 0x1111_1111_1111_1111L;
  private static final int BYTES = 3 * Integer.BYTES + Long.BYTES + 1 + BINS / 2;

  public static Fingerprint read(BytesRef stored) {
    ByteBuffer in = ByteBuffer.wrap(stored.bytes, stored.offset, stored.length);
    return new Fingerprint(
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getLong(),
        in.get(),
        new long[] {in.getLong(), in.getLong(), in.getLong(), in.getLong()});
  }

  private BytesRef bytes() {
    ByteBuffer out = ByteBuffer.allocate(BYTES);
    out.putInt(page).putInt(details).putInt(field).putLong(version).put((byte) view);
    out.asLongBuffer().put(bins);
    return new BytesRef(out.array());
  }

  /** Estimates the share of the two texts' pairs of words that both have: Jaccard's index. */
  public double similarity(Fingerprint other) {
    int inEither = 0;
    int inBoth = 0;
    int differing = 0;
    for (int i = 0; i < bins.length; i++) {
      long both = filled(bins[i]) & filled(other.bins[i]);
      inEither += Long.bitCount(filled(bins[i] | other.bins[i]));
      inBoth += Long.bitCount(both);
      differing += Long.bitCount(both & filled(bins[i] ^ other.bins[i]));
    }
    double alikeByChance = differing / (BIN_VALUES - 1.0);
    return (inBoth - differing - alikeByChance) / Math.max(1, inEither);
  }

  /** One bit for each bin that is not 0. */
  private static long filled(long bins) {
    return (bins | bins >>> 1 | bins >>> 2 | bins >>> 3) & LOW_BIT_OF_EACH_BIN;
  }

  /** Takes a field's words as they are indexed. */
  static final class Builder {
    /** Short texts are alike by chance, such as two comments that say thanks. */
    private static final int FEWEST_WORDS = 20;

    private static final int OPENING_WORDS = 8;
    private static final int LONGEST_CODE = 4;
    private static final int MOST_NAME_WORDS = 16;

    private final Origin origin;
    private final long[] lowest = new long[BINS];

    /** The words at the address's end, which mostly name the page's subject. */
    private final int[] name;

    private int nameWordsMet;
    private int words;
    private int previous;
    private long details;
    private String text;
    private boolean hasSurrogates;

    /** Where the last word began, in code points and in UTF-16 units. */
    private int codePoint;

    private int unit;

    Builder(Origin origin, Analysis analysis, String language) throws IOException {
      this.origin = origin;
      Arrays.fill(lowest, Long.MAX_VALUE);
      String page = origin.page() == null ? "" : origin.page();
      name =
          analysis.words(page.substring(page.lastIndexOf('/') + 1), language).stream()
              .filter(word -> !word.stop())
              .limit(MOST_NAME_WORDS)
              .mapToInt(Builder::hash)
              .toArray();
    }

    void beginValue(String value) {
      text = value;
      hasSurrogates = value.codePointCount(0, value.length()) < value.length();
      codePoint = unit = 0;
    }

    /** `start` and `end` are in code points. */
    void add(Analysis.Word word, int start, int end) {
      int hash = hash(word);
      long pair = mix((long) previous << 32 ^ hash & 0xffff_ffffL) >>> 1;
      int bin = (int) (pair % BINS);
      lowest[bin] = Math.min(lowest[bin], pair);
      previous = hash;
      unit = hasSurrogates ? text.offsetByCodePoints(unit, start - codePoint) : start;
      codePoint = start;
      if (++words <= OPENING_WORDS || isDetail(word, end - start)) {
        details = mix(details + hash);
      }
      for (int n = 0; n < name.length; n++) {
        if (name[n] == hash && (nameWordsMet & 1 << n) == 0) {
          nameWordsMet |= 1 << n;
          details = mix(details + hash);
        }
      }
    }

    /** Null for a record that can be no copy. `identity` stands for further details. */
    BytesRef build(long identity) {
      int pageKey = origin.page() == null ? 0 : key(origin.page().hashCode());
      int detailsKey = words < FEWEST_WORDS ? 0 : key(details + identity);
      if (words == 0 || pageKey == 0 && detailsKey == 0) {
        return null;
      }
      long[] bins = new long[BINS / BINS_PER_LONG];
      for (int b = 0; b < BINS; b++) {
        long value = lowest[b] == Long.MAX_VALUE ? 0 : 1 + lowest[b] / BINS % BIN_VALUES;
        bins[b / BINS_PER_LONG] |= value << 4 * (b % BINS_PER_LONG);
      }
      int field = origin.field().hashCode();
      var made = new Fingerprint(pageKey, detailsKey, field, origin.version(), origin.view(), bins);
      return made.bytes();
    }

    /** A number, a code such as XL, or a value after its label. */
    private boolean isDetail(Analysis.Word word, int length) {
      for (byte letter : word.title()[0]) {
        if (letter >= '0' && letter <= '9') {
          return true;
        }
      }
      boolean isCode = length <= LONGEST_CODE;
      for (int i = 0; isCode && i < length; i++) {
        char letter = text.charAt(unit + i);
        isCode = Character.isUpperCase(letter) && (length > 1 || letter != 'A' && letter != 'I');
      }
      return isCode
          || unit > 0 && text.charAt(unit - 1) == '\t'
          || unit > 1 && text.charAt(unit - 2) == ':';
    }

    private static int hash(Analysis.Word word) {
      return Arrays.hashCode(word.title()[0]);
    }

    private static int key(long value) {
      return (int) mix(value) | 1;
    }

    /** The last step of SplitMix64. */
    private static long mix(long value) {
      value = (value ^ value >>> 30) * 0xbf58476d1ce4e5b9L;
      value = (value ^ value >>> 27) * 0x94d049bb133111ebL;
      return value ^ value >>> 31;
    }
  }
}
