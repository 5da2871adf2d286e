package org.findwell.rank;

/** A raw measure of a match. SIGNALS in engine/search/matches.py lists them in the same order. */
public enum Signal {
  frequency,
  location,
  distance,
  exact,
  whole,
  rank,
  date,
  section,
  semantic;

  static final int COUNT = values().length;

  /** The date of a record that has none. */
  static final double NEVER = -Double.MAX_VALUE;

  /** Those of a match of which nothing is known. */
  public static double[] none() {
    double[] signals = new double[COUNT];
    signals[date.ordinal()] = NEVER;
    return signals;
  }

  double of(double[] signals) {
    return signals[ordinal()];
  }
}
