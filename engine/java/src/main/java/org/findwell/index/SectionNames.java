package org.findwell.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.findwell.analysis.Analysis;
import org.findwell.analysis.Analysis.Word;
import org.findwell.index.SectionTable.Kind;

/**
 * What a section's name is worth, as far as the phrase has no say in it. docs/ranking.md gives the
 * reason for the constants.
 *
 * <p>The built-in engine works this out for each search. OpenSearch cannot, so there it is indexed
 * as the frequency of a term: one for a whole name, and one for each set of its words.
 */
public final class SectionNames {
  public static final int FREQUENCY_OF_ONE = 100;
  public static final float BY_SLUG = 0.88f;
  public static final float UNQUALIFIED = 0.7f;
  private static final float NOT_VERBATIM = 0.9f;

  /** As MOST_NAME_WORDS in engine/opensearch/signals.py. */
  private static final int LARGEST_SET = 3;

  private static final int COMBINED_WORDS = 6;

  private final Map<Long, Float> features = new HashMap<>();

  private SectionNames() {}

  /** One word, such as Security, is in a heading of many pages that are not about that. */
  public static float standing(Kind kind, int matchedWords) {
    return switch (kind) {
      case definition -> 1;
      case headline -> 0.95f;
      case heading -> matchedWords > 1 ? 0.85f : 0.65f;
      case minor -> 0.5f;
    };
  }

  /** For a name of which the phrase is this share. A page is about each word of its title. */
  public static double coverage(double share, boolean isHeadline) {
    double ofName = Math.sqrt(Math.min(1, share));
    return NOT_VERBATIM * (isHeadline ? Math.sqrt(ofName) : ofName);
  }

  /** `split` for `str.split`; null if the name has no such part. */
  static String unqualified(String name) {
    int dot = name.lastIndexOf('.');
    return dot > 0 && !name.contains(" ") ? name.substring(dot + 1) : null;
  }

  /** A feature's key is the sum of its terms' checksums, so their order makes no difference. */
  static Map<Long, Float> features(Outline outline, Analysis analysis, String language)
      throws IOException {
    SectionNames names = new SectionNames();
    for (Outline.Section section : outline.sections()) {
      if (section.name() != null) {
        names.add(section, analysis.words(section.name(), language));
      }
    }
    if (outline.slug() != null) {
      names.addWhole(outline.slug(), BY_SLUG * standing(Kind.headline, 1));
    }
    return names.features;
  }

  private void add(Outline.Section section, List<Word> words) {
    float standing = standing(section.kind(), words.size());
    addWhole(section.name(), standing);
    if (unqualified(section.name()) instanceof String last) {
      addWhole(last, UNQUALIFIED * standing(section.kind(), 1));
    }
    List<Word> content =
        words.stream().limit(SectionTable.NAME_WORDS).filter(it -> !it.stop()).toList();
    List<Long> stems = new ArrayList<>();
    for (Word word : content) {
      float parts = Math.max(1, word.title().length - 1);
      for (int i = 0; i < word.standard().length; i++) {
        float share = (i < word.wholeStems() ? 1 : 1 / parts) / content.size();
        put(checksum(word.standard()[i]), section.kind(), 1, share);
      }
      stems.add(checksum(word.standard()[0]));
    }
    List<Long> combined = stems.stream().distinct().limit(COMBINED_WORDS).toList();
    for (int set = 1; set < 1 << combined.size(); set++) {
      int size = Integer.bitCount(set);
      if (size > 1 && size <= LARGEST_SET) {
        long key = 0;
        for (int w = 0; w < combined.size(); w++) {
          key += (set >> w & 1) * combined.get(w);
        }
        put(key, section.kind(), size, (float) size / content.size());
      }
    }
  }

  private void addWhole(String name, float value) {
    String term = "=" + new String(Layout.noneTerm(name).bytes, UTF_8);
    features.merge(checksum(term.getBytes(UTF_8)), value, Math::max);
  }

  private void put(long key, Kind kind, int words, float share) {
    double value = standing(kind, words) * coverage(share, kind == Kind.headline);
    features.merge(key, (float) value, Math::max);
  }

  private static long checksum(byte[] term) {
    CRC32 checksum = new CRC32();
    checksum.update(term);
    return checksum.getValue();
  }
}
