"""Reading the site's answers as a visitor or a program would."""

import csv
import io
from html.parser import HTMLParser


class Markup(HTMLParser):
    """A page's elements, as (tag, attributes), and its text with the spacing made plain."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._text = [], []
        self.feed(html)
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag in ("td", "th", "dd", "dt", "br", "tspan"):
            self._text.append(" ")

    def handle_data(self, data):
        self._text.append(data)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def targets(self):
        """Everything that the page links to, loads or submits to."""
        names = "href", "src", "action"
        return [found[name] for _, found in self.elements for name in names if name in found]


async def get(client, path, status=200, **options):
    response = await client.get(path, **options)
    assert response.status == status, await response.text()
    return response


async def get_json(client, path, status=200, **options):
    return await (await get(client, path, status, **options)).json()


async def get_csv(client, path):
    response = await get(client, path)
    assert response.content_type == "text/csv"
    return list(csv.DictReader(io.StringIO(await response.text())))


async def get_page(client, path, status=200):
    response = await get(client, path, status, headers={"Accept": "text/html"})
    assert response.content_type == "text/html"
    return Markup(await response.text())


async def listing_paths(client):
    """Each listing's page, by its name."""
    rows = await get_csv(client, "/api/v1/listings.csv")
    return {row["name"]: f"/listings/{row['slug']}.html" for row in rows}
