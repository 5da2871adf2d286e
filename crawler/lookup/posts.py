"""The board's posts and threads. Call the changes inside a transaction."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from conf.sql import clock
from crawler.lookup import lookups
from crawler.lookup.lookups import Lookup
from crawler.state.database import Database, marks

_POST = "SELECT id, thread_id, written_at, name, text, is_from_crawler FROM posts"
_INSERT = "INSERT INTO posts (thread_id, written_at, name, text, is_from_crawler, secret_hash)"


@dataclass(frozen=True)
class Post:
    id: int
    thread_id: int
    written_at: float
    name: str
    text: str
    is_from_crawler: bool

    @property
    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.written_at, UTC)


@dataclass(frozen=True)
class Thread:
    """One salt serves all its posts, so that one slow hash finds those that a secret fits."""

    id: int
    is_private: bool
    salt: bytes
    password_hash: bytes | None


def hashed(secret: str, salt: bytes) -> bytes:
    typed = unicodedata.normalize("NFKC", secret).encode()
    return hashlib.scrypt(typed, salt=salt, n=2**14, r=8, p=1, dklen=32)


def add(database: Database, thread: Thread, name: str, text: str, secret_hash: bytes | None) -> int:
    """A `thread` whose id is 0 is opened by this post."""
    id: int = database.value(
        f"{_INSERT} VALUES (?, ?, ?, ?, 0, ?) RETURNING id",
        *(thread.id, clock.now(), name, text, secret_hash),
    )
    if not thread.id:
        database.update("posts", id, thread_id=id)
        values = (id, thread.is_private, thread.salt, thread.password_hash)
        database.run("INSERT INTO threads VALUES (?, ?, ?, ?)", *values)
    return id


def add_crawler_reply(database: Database, post_id: int, text: str) -> None:
    """It begins by citing the post, which is how `delete` knows it."""
    database.run(
        f"{_INSERT} SELECT thread_id, ?, '', ?, 1, NULL FROM posts WHERE id = ?",
        *(clock.now(), f">>{post_id} {text}", post_id),
    )


def delete(database: Database, post: Post) -> None:
    """With its lookups and the replies that repeat their queries; a first post, with its thread."""
    reports = "FROM posts WHERE thread_id = ? AND is_from_crawler = 1 AND text LIKE ?"
    database.run(f"DELETE {reports}", post.thread_id, f">>{post.id} %")
    gone = "FROM posts WHERE id = ?1 OR thread_id = ?1"
    for lookup in lookups.select(database, f"post_id IN (SELECT id {gone})", post.id):
        lookups.forget(database, lookup.id)
    database.run(f"DELETE {gone}", post.id)
    database.run("DELETE FROM threads WHERE id = ?", post.id)


def post(database: Database, id: int) -> Post | None:
    row = database.row(f"{_POST} WHERE id = ?", id)
    return Post(*row) if row else None


def thread(database: Database, id: int) -> Thread | None:
    row = database.row("SELECT id, is_private, salt, password_hash FROM threads WHERE id = ?", id)
    return Thread(*row) if row else None


def replies(database: Database, thread_id: int, offset: int, limit: int) -> list[Post]:
    query = f"{_POST} WHERE thread_id = ?1 AND id > ?1 ORDER BY id LIMIT ?2 OFFSET ?3"
    return [Post(*row) for row in database.rows(query, thread_id, limit, offset)]


def count_replies(database: Database, thread_id: int, up_to: int = 2**62) -> int:
    query = "SELECT COUNT(*) FROM posts WHERE thread_id = ?1 AND id > ?1 AND id <= ?2"
    return int(database.value(query, thread_id, up_to))


def first_posts(database: Database, offset: int, limit: int, *, private: bool) -> list[Post]:
    """Of the public threads or of the private ones, newest first."""
    ids = "SELECT id FROM threads WHERE is_private = ? ORDER BY id DESC LIMIT ? OFFSET ?"
    rows = database.rows(f"{_POST} WHERE id IN ({ids}) ORDER BY id DESC", private, limit, offset)
    return [Post(*row) for row in rows]


def citable(database: Database, ids: Sequence[int], thread_id: int) -> set[int]:
    """Those of the posts that are public, or in this thread."""
    rows = database.rows(
        "SELECT posts.id FROM posts JOIN threads ON threads.id = thread_id "
        f"WHERE posts.id IN {marks(ids)} AND (is_private = 0 OR thread_id = ?)",
        *(*ids, thread_id),
    )
    return {id for (id,) in rows}


def with_secret(database: Database, thread_id: int, secret_hash: bytes | None) -> set[int]:
    query = "SELECT id FROM posts WHERE thread_id = ? AND secret_hash = ?"
    return {id for (id,) in database.rows(query, thread_id, secret_hash)}


def lookups_in(database: Database, thread_id: int) -> list[Lookup]:
    within = "post_id IN (SELECT id FROM posts WHERE thread_id = ?)"
    return lookups.select(database, within, thread_id)
