/**
 * The loops that run once a token, posting or document, and so would be too slow in Python.
 *
 * <p>Python calls four classes, with JSON in both directions. {@link org.findwell.Analysis} runs
 * the analysers that Python describes, {@link org.findwell.Index} applies changes, a {@link
 * org.findwell.Snapshot} is an index at one moment, and a {@link org.findwell.Searcher} answers a
 * {@link org.findwell.Plan} in two calls: one finds and measures the matches, one locates passages.
 */
package org.findwell;
