"""What makes this a Scrapy project: its settings, its `crawl` command, and the HTTP of a visit."""
