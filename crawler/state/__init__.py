"""The crawl state: what is known of every URL, in SQL that several processes share.

`migrations/` holds the schema, with the meaning of each column, and `database` opens it.

- `seeds` and `runs`: what was asked for. `controls`: how the console steers that.
- `frontier` decides what enters the `queue`, which leases URLs at the pace that `sites` keeps.
- `pages`: verdicts and records' hashes. `files`: the same rows, for a folder.
- `labels`: who may read a page. `removals`: when one that is gone leaves the index.
- `plugins`: which a seed's crawls must not lack. `logins`: hosts' sessions and refusals.
- `completion`: the end of a run. `graph`: the links, as PageRank and link texts.
- `repeats`: the blocks of text that a site has on many pages, and which records are to lose them.
- `report`, `overview` and `acknowledged` read it for a command, the console and `findwell check`.
- `lookups/`: the board and its crawls. `snapshots` copies it all to another database.

Each change is one short transaction over a batch of URLs. The queries keep to SQL that SQLite and
PostgreSQL share; only `runtime.sql` knows which of them it talks to. `database` lists the keys
under which spiders write side by side.
"""
