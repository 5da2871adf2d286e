-- Lookups, their page cache, the board and the broker. AUTOINCREMENT keeps numbers from coming back.

CREATE TABLE lookups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    query TEXT NOT NULL,              -- in its one spelling
    post_id INTEGER,                  -- the post that it belongs to
    is_private INTEGER NOT NULL,      -- its thread is hidden or has a password
    state TEXT NOT NULL DEFAULT 'running', -- or halted, or finished
    ending TEXT NOT NULL DEFAULT '',  -- why it finished
    course INTEGER NOT NULL DEFAULT 0,     -- grows with each update
    is_seeded INTEGER NOT NULL DEFAULT 0,
    pages INTEGER NOT NULL DEFAULT 0,
    seconds DOUBLE PRECISION NOT NULL DEFAULT 0,
    threshold DOUBLE PRECISION NOT NULL,
    owner TEXT,                       -- the crawler that holds it
    leased_until DOUBLE PRECISION NOT NULL DEFAULT 0,
    reported_odds DOUBLE PRECISION NOT NULL DEFAULT 0,
    reported_at DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX lookups_by_query ON lookups (query);
CREATE INDEX lookups_by_post ON lookups (post_id);
CREATE INDEX lookups_running ON lookups (leased_until) WHERE state = 'running';

CREATE TABLE lookup_links (
    lookup_id INTEGER NOT NULL,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    odds DOUBLE PRECISION NOT NULL,
    anchor TEXT NOT NULL,
    depth INTEGER NOT NULL,           -- links from where the lookup started
    hops INTEGER NOT NULL,            -- redirects that led here
    attempts INTEGER NOT NULL DEFAULT 0,
    verdict TEXT,                     -- none while it waits
    turn INTEGER,                     -- the how-manieth page of the lookup it was
    PRIMARY KEY (lookup_id, url)
);
CREATE INDEX lookup_links_waiting ON lookup_links (lookup_id, host, odds) WHERE verdict IS NULL;
-- Of equal links, the earlier goes first. SQLite has this column by itself.
-- PostgreSQL: ALTER TABLE lookup_links ADD rowid IDENTITY UNIQUE;

CREATE TABLE finds (
    lookup_id INTEGER NOT NULL,
    href TEXT NOT NULL,
    text TEXT NOT NULL,
    odds DOUBLE PRECISION NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (lookup_id, href)
);

-- The next turn of any lookup at a host.
CREATE TABLE lookup_hosts (host TEXT PRIMARY KEY, next_at DOUBLE PRECISION NOT NULL);

-- The page cache has two halves. This one holds the answers that lookups got,
CREATE TABLE cached_answers (
    url TEXT NOT NULL UNIQUE,
    fetched_at DOUBLE PRECISION NOT NULL,
    size INTEGER NOT NULL,
    address TEXT NOT NULL,            -- the IP address that answered
    status INTEGER NOT NULL,
    headers TEXT NOT NULL,
    body BLOB NOT NULL                -- zlib
);
CREATE INDEX cached_answers_by_age ON cached_answers (fetched_at, size);
-- PostgreSQL: ALTER TABLE cached_answers DROP CONSTRAINT cached_answers_url_key, ADD EXCLUDE USING hash (url WITH =);

-- and this one marks the pages that site crawls got without a login. `links` and `Pages` hold the rest.
CREATE TABLE shared_pages (
    url_id INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    exits TEXT NOT NULL               -- [URL, text] of each link that leaves every seed's scope
);

CREATE TABLE posts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id INTEGER NOT NULL,       -- the first post of its thread, which may be itself
    written_at DOUBLE PRECISION NOT NULL,
    name TEXT NOT NULL,
    text TEXT NOT NULL,
    is_from_crawler INTEGER NOT NULL,
    secret_hash BLOB                  -- scrypt, with its thread's salt
);
CREATE INDEX posts_by_thread ON posts (thread_id, id);

CREATE TABLE threads (
    id INTEGER PRIMARY KEY,           -- that of its first post
    is_private INTEGER NOT NULL,
    salt BLOB NOT NULL,
    password_hash BLOB
);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content_type TEXT NOT NULL,
    body BLOB NOT NULL,
    is_for_crawlers INTEGER NOT NULL,
    lookup_id INTEGER UNIQUE          -- the lookup that its taker leases
);
