"""Settings and the other facts that every part shares.

`settings` reads the typed settings over the commented defaults in `defaults/`, `pages` declares
the table that crawls fill, `data_folder` lays out the data folder, and `local_server` finds or
starts the server that owns it. `sql` connects to SQLite or PostgreSQL.
"""
