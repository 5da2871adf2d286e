"""The operator's console.

`crawls`, `tuning` and `keys` do the work, and return the types of `findwell`. Each has two thin
faces: JSON in `api`, and pages with forms in `screens`. Crawls run in other processes, so they are
steered through the crawl state, never by a call.
"""
