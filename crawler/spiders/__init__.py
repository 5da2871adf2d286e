"""The Scrapy spiders. They fetch and read; what to fetch, and when, is the crawl state's word."""
