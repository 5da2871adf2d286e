"""The records in RocksDB, which are the truth that every index is made from.

`database` wraps RocksDB, `packing` splits a record into a small head and pieces of text, `records`
lays out one table's keys and its change log, and `catalog` lists the tables. docs/architecture.md
describes the format, and `conf.data_folder.FORMAT` is its version.
"""
