"""Tables, records and search. It knows no HTTP and no URL.

`service.Engine` is the way in. A write is checked against the table's `schema`, stored by
`storage`, which is the truth, and then applied to the `table_index`, which can always be made
again. `search` turns a request into hits, and `semantic` embeds records for its last step. Java
objects stay inside `jvm`.
"""
