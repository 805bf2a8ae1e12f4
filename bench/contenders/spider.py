"""Scrapy, tuned for a broad crawl and as polite as we are. Prints `URL STATUS`."""

import sys
from collections.abc import AsyncIterator
from pathlib import Path

import scrapy
from scrapy.crawler import CrawlerProcess

SETTINGS = {
    "ROBOTSTXT_OBEY": True,
    "DOWNLOAD_DELAY": 1,
    "DOWNLOAD_DELAY_JITTER": 0,
    "CONCURRENT_REQUESTS": 500,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "HTTPERROR_ALLOW_ALL": True,
    "COOKIES_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "RETRY_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "WARNING",
}


class Checker(scrapy.Spider):
    name = "checker"

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for url in Path(sys.argv[1]).read_text().split():
            yield scrapy.Request(url, dont_filter=True)

    def parse(self, response: scrapy.http.Response) -> None:
        print(response.url, response.status)


if __name__ == "__main__":
    process = CrawlerProcess(SETTINGS)
    process.crawl(Checker)
    process.start()
