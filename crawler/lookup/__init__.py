"""Lookups: crawls of open scope that follow the links most like a query.

All that they know is in the crawl database, so any crawler can carry on with any of them.
`lookups` starts, steers and ends one, and `broker` leases it to a crawler. There `shift` takes the
best link from the `frontier`, as `odds` rate it, when `manners` give its host a turn. `visiting`
reads the page from the `cache` or the network, where `addresses` guards each connection.
`posts` stores the board, on which `replies` reports. `supervisor` starts crawlers on demand.

Only the spider, in `crawler.spiders.lookup`, imports Scrapy.
"""
