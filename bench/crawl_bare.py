"""The yardstick of `bench.crawl`: a stock `CrawlSpider` that follows links and keeps nothing."""

import re
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

_SETTINGS = {
    "LOG_LEVEL": "ERROR",
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}


def main(seed: str) -> None:
    """Prints the number of pages fetched."""

    class BareSpider(CrawlSpider):
        name = "bare"
        rules = (Rule(LinkExtractor(allow=f"^{re.escape(seed)}")),)

    process = AsyncCrawlerProcess(_SETTINGS)
    crawler = process.create_crawler(BareSpider)
    process.crawl(crawler, start_urls=[seed])
    process.start()
    print(crawler.stats.get_value("downloader/response_status_count/200"))


if __name__ == "__main__":
    main(sys.argv[1])
