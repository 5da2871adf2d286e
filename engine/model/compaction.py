"""When a quiet index is worth merging into one segment."""

MOST_BYTES_TO_COMPACT = 2 * 2**30
_FEWEST_TO_COMPACT = 500


def has_changed_much(changed: int, count: int) -> bool:
    """Waiting until much of a table has changed keeps the merging in proportion to the writing."""
    return changed >= max(_FEWEST_TO_COMPACT, count // 3)
