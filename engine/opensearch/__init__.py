"""The engine on OpenSearch. A server keeps nothing of its own, so any number can share a cluster.

`engine.OpenSearchEngine` is the way in.

Storing: `catalog` lists the tables, and `indexes` makes theirs as `layout` says. `documents` reads
records, and `writer` writes them with their `indexed_fields`, `readers`, `chunks` and large
`texts`. `maintenance` indexes and embeds in the background, and runs an `index_move`. `migration`
copies to and from the built-in engine.

Searching: `retriever` sends two `rounds`. In the first, `window` asks for the best `hits` by the
queries of `first_pass`, `terms`, `filters` and `steering`, has them measured by `signals`, and adds
`counts`, `facets` and `neighbours`. The second loads the page into `views`, where the built-in
engine finds its `passages`, and checks the phrase on a sample from `spelling`.
"""
