"""The least that aiohttp can do for a check: robots.txt, then the page. Prints `URL STATUS`."""

import asyncio
import gc
import sys
from pathlib import Path

import aiohttp
import uvloop

CONCURRENCY = 500


async def main(urls: list[str]) -> None:
    waiting = iter(urls)
    connector = aiohttp.TCPConnector(limit=0, resolver=aiohttp.AsyncResolver())
    jar = aiohttp.DummyCookieJar()

    async def work() -> None:
        for url in waiting:
            async with session.get(url[: url.index("/", 8)] + "/robots.txt") as robots:
                await robots.read()
            async with session.get(url, headers={"Connection": "close"}) as page:
                await page.read()
                print(url, page.status)

    async with aiohttp.ClientSession(connector=connector, cookie_jar=jar) as session:
        await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


if __name__ == "__main__":
    gc.set_threshold(50_000, 20, 20)  # as the observatory does
    uvloop.run(main(Path(sys.argv[1]).read_text().split()))
