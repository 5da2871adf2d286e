"""From a Sources/Phrase request to its hits. `executor.SearchExecutor` runs these steps:

1. With `phrase`, `sources`, `filters`, `phrase_filters`, `facets` and `columns`, the `planner`
   makes it a `plan`, the one query tree that both engines read.
2. A `retriever` answers with the page's `matches`. On the built-in engine that is one call to Java,
   which finds the best 100 by BM25F, ranks them and locates the passages.
3. Only if a plug-in has a share, all 100 come back, and the `mixer` ranks them here.
4. `hits` cuts the passages from text that is read in one multi-get.

`guards` makes the one filter of what the caller may see, which every step honours.
`punctuation` and `compounds` add the other spellings of its words, and `meaning` its vector.
`steering` applies each table's `rule_set` and the `synonyms`, which a `phrase_index` looks up.
Under `Typos` or `Prefix`, step 2 may answer with the words that were meant; `suggestions` then
writes the phrase anew, and it starts again. `scripts` indexes a plug-in's records.
The built-in rankers are in Java's `org.findwell.rank`.
"""
