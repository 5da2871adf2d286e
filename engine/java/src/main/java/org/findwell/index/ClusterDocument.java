package org.findwell.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.BytesRefBuilder;
import org.findwell.Json;
import org.findwell.analysis.Analysis;
import org.findwell.analysis.Analysis.Word;

/**
 * Writes the fields of a document for OpenSearch that take analysis, as members of a JSON object.
 * engine/opensearch/layout.py describes them, and writes the others.
 */
public final class ClusterDocument {
  /**
   * `fields` has what a table's field is called there, and `sids` what stands for a sub-id. Those in
   * `dense` are written even if they are empty.
   */
  record Batch(
      List<Change> changes,
      long[] identities,
      Map<String, String> fields,
      Map<String, String> sids,
      List<String> dense) {}

  private static final byte[] NO_SID = {};

  private final Analysis analysis;
  private final Batch batch;
  private final BytesRefBuilder json = new BytesRefBuilder();
  private final Set<String> written = new HashSet<>();

  private ClusterDocument(Analysis analysis, Batch batch) {
    this.analysis = analysis;
    this.batch = batch;
  }

  /** A line for each of the batch's changes. Each member has a comma in front. */
  public static byte[] members(Analysis analysis, byte[] batch) throws IOException {
    ClusterDocument writer = new ClusterDocument(analysis, Json.read(batch, Batch.class));
    for (int c = 0; c < writer.batch.changes.size(); c++) {
      writer.write(writer.batch.changes.get(c), writer.batch.identities[c]);
      writer.append("\n");
    }
    return Arrays.copyOf(writer.json.bytes(), writer.json.length());
  }

  private void write(Change change, long identity) throws IOException {
    written.clear();
    for (Change.Text text : change.texts() == null ? List.<Change.Text>of() : change.texts()) {
      Fingerprint.Builder fingerprint = change.fingerprintOf(text, analysis);
      String field = batch.fields.get(text.name());
      words(field + "words", text.values(), change.language(), false, fingerprint);
      List<Change.Value> withSids = text.values().stream().filter(it -> it.sid() != null).toList();
      words(field + "sid_words", withSids, change.language(), true, null);
      if (fingerprint != null && fingerprint.build(identity) instanceof BytesRef made) {
        append(",\"f_fingerprint\":\"" + Base64.getEncoder().encodeToString(made.bytes) + "\"");
      }
    }
    if (change.outline() != null) {
      sections(change.outline(), change.language());
    }
    for (String field : batch.dense) {
      if (!written.contains(field)) {
        append(",\"" + field + "\":\"\"");
      }
    }
  }

  private void sections(Outline outline, String language) throws IOException {
    List<Change.Value> names = new ArrayList<>();
    for (Outline.Section section : outline.sections()) {
      if (section.name() != null) {
        names.add(new Change.Value(section.name(), 0, null));
      }
    }
    words(batch.fields.get(outline.names()) + "words", names, language, false, null);
    StringBuilder features = new StringBuilder();
    SectionNames.features(outline, analysis, language)
        .forEach(
            (key, value) -> {
              features.append(Long.toHexString(key)).append('|');
              features.append(Math.max(1, Math.round(value * SectionNames.FREQUENCY_OF_ONE)));
              features.append(' ');
            });
    append(",\"f_names\":\"" + features + "\"");
    written.add("f_names");
  }

  /** Positions are parted by spaces, and the terms of one position by bars. */
  private void words(
      String field,
      List<Change.Value> values,
      String language,
      boolean bySid,
      Fingerprint.Builder fingerprint)
      throws IOException {
    int before = json.length();
    append(",\"" + field + "\":[\"^\"");
    int empty = json.length();
    for (Change.Value value : values) {
      byte[] sid = bySid ? batch.sids.get(value.sid()).getBytes(UTF_8) : NO_SID;
      if (fingerprint != null) {
        fingerprint.beginValue(value.text());
      }
      int start = json.length();
      append(",\"");
      analysis.analyse(
          value.text(),
          language,
          (word, from, to) -> {
            word(sid, word);
            if (fingerprint != null) {
              fingerprint.add(word, from, to);
            }
          },
          (word, from, to) -> terms(sid, 'c', word.catenated()));
      if (json.length() == start + 2) {
        json.setLength(start);
      } else {
        json.setByteAt(json.length() - 1, (byte) '"');
      }
    }
    if (json.length() == empty) {
      json.setLength(before);
    } else {
      append("]");
      written.add(field);
    }
  }

  private void word(byte[] sid, Word word) {
    terms(sid, 't', word.title());
    terms(sid, 's', word.standard());
    json.setByteAt(json.length() - 1, (byte) ' ');
  }

  private void terms(byte[] sid, char kind, byte[][] terms) {
    for (byte[] term : terms) {
      json.grow(json.length() + sid.length + 2 * term.length + 2);
      byte[] bytes = json.bytes();
      int at = json.length();
      for (byte letter : sid) {
        bytes[at++] = letter;
      }
      bytes[at++] = (byte) kind;
      for (byte letter : term) {
        if (letter == '"' || letter == '\\') { // folding makes these of some letters
          bytes[at++] = '\\';
        }
        bytes[at++] = letter;
      }
      bytes[at++] = '|';
      json.setLength(at);
    }
  }

  private void append(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    json.append(bytes, 0, bytes.length);
  }
}
