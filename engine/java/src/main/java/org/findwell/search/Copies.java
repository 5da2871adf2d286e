package org.findwell.search;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.ToLongFunction;
import org.apache.lucene.internal.hppc.LongIntHashMap;
import org.apache.lucene.internal.hppc.LongObjectHashMap;
import org.findwell.index.Fingerprint;
import org.findwell.query.Pins;
import org.findwell.query.Plan;
import org.findwell.rank.Match;
import org.findwell.rank.Rescorer;

/**
 * Folds the near-copies among a search's matches. It sees nothing but matches, so it can name no
 * record that a filter hides. docs/search.md gives the rules.
 */
abstract class Copies {
  /** How many matches are compared. It is the same for every page, so that pages agree. */
  static final int DEPTH = 1000;

  // The least similarity of copies. A source text needs none, since it lacks what is generated.
  private static final double AS_PRINT_VIEW = 0.3;
  private static final double AS_VERSIONS = 0.4;
  private static final double AT_UNRELATED_ADDRESSES = 0.8;

  /** Bounds the work where many records share a key. */
  private static final int MOST_COMPARISONS = 32;

  /** With this share of another copy's score, a copy is taken to hold the same words. */
  private static final double HOLDS_THE_WORDS = 0.8;

  private static final Comparator<Candidate> BEST_TO_LAND_ON =
      Comparator.<Candidate>comparingInt(it -> it.print.view())
          .thenComparingLong(it -> -it.print.version())
          .thenComparingInt(it -> it.place);

  /** A match that has a fingerprint, as a node of a forest of disjoint sets. */
  private static final class Candidate {
    Match match;
    Fingerprint print;
    int place;

    /** Stands for its details, and for its values in the fields that have been read so far. */
    long identity;

    Candidate parent = this;

    /** The one before it with the same key. */
    Candidate earlier;

    Candidate root() {
      while (parent.parent != parent) {
        parent = parent.parent;
      }
      return parent;
    }
  }

  private final Map<Match, long[]> folded = new IdentityHashMap<>();

  /** Gives the reader those that have one, in the order in which `GroupKeys` must be asked. */
  abstract void readFingerprints(List<Match> matches, BiConsumer<Match, Fingerprint> reader)
      throws IOException;

  /** The fields in which copies at unrelated addresses must agree. */
  abstract List<Plan.Column> identifying(int source);

  /** Whether the other has a word of the phrase that the hit lacks. */
  abstract boolean holdsMore(Match other, Match hit) throws IOException;

  boolean foldedAny(List<Match> matches) {
    return matches.stream().anyMatch(folded::containsKey);
  }

  /** The versions of the records that were folded into this match, the best first; or null. */
  long[] of(Match match) {
    return folded.get(match);
  }

  /** Of each set of copies, leaves the best to land on, in its own place. */
  List<Match> fold(List<Match> matches) throws IOException {
    List<Candidate> candidates = candidates(matches);
    List<Candidate> joined = new ArrayList<>();
    for (int source : candidates.stream().mapToInt(it -> it.match.source).distinct().toArray()) {
      List<Candidate> own = candidates.stream().filter(it -> it.match.source == source).toList();
      List<Candidate> variants = sharing(own, it -> it.print.page());
      join(variants, it -> it.print.page(), Copies::areVariants, joined);
      List<Candidate> alike = agreeing(own, identifying(source));
      join(alike, it -> it.identity, (a, b) -> a.similarity(b) >= AT_UNRELATED_ADDRESSES, joined);
    }
    Map<Candidate, List<Candidate>> sets = new IdentityHashMap<>();
    for (Candidate each : joined) {
      sets.computeIfAbsent(each.root(), root -> new ArrayList<>(List.of(root))).add(each);
    }
    List<Match> left = new ArrayList<>(matches);
    for (List<Candidate> copies : sets.values()) {
      Match hit = takeHit(copies).match;
      if (!copies.isEmpty()) {
        folded.put(hit, copies.stream().mapToLong(it -> it.match.version).toArray());
      }
      copies.forEach(copy -> left.set(copy.place, null));
    }
    left.removeIf(match -> match == null);
    return left;
  }

  private List<Candidate> candidates(List<Match> matches) throws IOException {
    Map<Match, Integer> places = new IdentityHashMap<>(matches.size());
    matches.forEach(match -> places.put(match, places.size()));
    List<Candidate> candidates = new ArrayList<>(matches.size());
    readFingerprints(
        matches,
        (match, print) -> {
          Candidate candidate = new Candidate();
          candidate.match = match;
          candidate.place = places.get(match);
          candidate.print = print;
          candidate.identity = print.details();
          candidates.add(candidate);
        });
    return candidates;
  }

  /** Those whose key is not 0, and is another's too. */
  private static List<Candidate> sharing(List<Candidate> all, ToLongFunction<Candidate> key) {
    LongIntHashMap counts = new LongIntHashMap(all.size());
    all.forEach(it -> counts.addTo(key.applyAsLong(it), 1));
    counts.remove(0);
    return all.stream().filter(it -> counts.get(key.applyAsLong(it)) > 1).toList();
  }

  /** Those that have their details and all these fields in common with another. */
  private static List<Candidate> agreeing(List<Candidate> all, List<Plan.Column> columns)
      throws IOException {
    List<Candidate> left = sharing(all, it -> it.identity);
    for (int c = 0; c < columns.size() && !left.isEmpty(); c++) {
      Plan.Column column = columns.get(c);
      GroupKeys keys = null;
      for (int i = 0; i < left.size(); i++) {
        Candidate each = left.get(i);
        if (i == 0 || each.match.segment != left.get(i - 1).match.segment) {
          keys = GroupKeys.in(each.match.segment.reader, column);
        }
        if (column.field().hashCode() != each.print.field()) {
          each.identity = 31 * each.identity + Long.hashCode(keys.of(each.match.doc));
        }
      }
      left = sharing(left, it -> it.identity);
    }
    return left;
  }

  /** Unites the sets of those with one key that pass the test. `joined` gets each former root. */
  private static void join(
      List<Candidate> candidates,
      ToLongFunction<Candidate> key,
      BiPredicate<Fingerprint, Fingerprint> areCopies,
      List<Candidate> joined) {
    // In the matches' order, since merges change that of the documents.
    List<Candidate> inOrder = new ArrayList<>(candidates);
    inOrder.sort(Comparator.comparingInt(it -> it.place));
    LongObjectHashMap<Candidate> latest = new LongObjectHashMap<>();
    for (Candidate each : inOrder) {
      each.earlier = latest.put(key.applyAsLong(each), each);
      Candidate other = each.earlier;
      for (int n = 0; other != null && n < MOST_COMPARISONS; n++, other = other.earlier) {
        if (each.root() != other.root() && areCopies.test(each.print, other.print)) {
          joined.add(each.root());
          each.root().parent = other.root();
        }
      }
    }
  }

  /** Records that share one very address, as a product's sizes may, are no variants. */
  private static boolean areVariants(Fingerprint a, Fingerprint b) {
    if (a.version() != b.version()) {
      return a.similarity(b) >= AS_VERSIONS;
    }
    boolean hasSource = Math.max(a.view(), b.view()) == Fingerprint.SOURCE_VIEW;
    return a.view() != b.view() && (hasSource || a.similarity(b) >= AS_PRINT_VIEW);
  }

  /**
   * Orders the copies, and removes the one that is to be shown. The best to land on gives way to one
   * that rules put higher, and to another version that holds more of the words.
   */
  private Candidate takeHit(List<Candidate> copies) throws IOException {
    copies.sort(BEST_TO_LAND_ON);
    Candidate hit = copies.getFirst();
    for (Candidate other : copies) {
      int byRules = Pins.compare(other.match.score, hit.match.score);
      byRules = byRules != 0 ? byRules : Double.compare(hit.match.boost, other.match.boost);
      if (byRules < 0 || byRules == 0 && saysMore(other, hit)) {
        hit = other;
      }
    }
    copies.remove(hit);
    copies.removeIf(copy -> copy.match.pinned); // the owner has asked for each
    return hit;
  }

  /** It may read postings, so it looks only at the first matches, where the scores differ. */
  private boolean saysMore(Candidate other, Candidate hit) throws IOException {
    return other.place < Rescorer.WINDOW
        && other.print.view() == hit.print.view()
        && other.match.score * HOLDS_THE_WORDS > hit.match.score
        && holdsMore(other.match, hit.match);
  }
}
