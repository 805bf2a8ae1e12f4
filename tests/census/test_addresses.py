"""Addresses in census files, and the rule that nothing unlisted is ever requested."""

import gzip
import io
import json
import zipfile

import pytest
from openpyxl import Workbook

from census.differences import changes_by_source
from census.files import limits
from census.links import urls_in
from census.listing import Address, Census, Listing
from census.reading import read_census
from census.writing import write_census
from common.errors import InputError
from observatory.workflows.check_urls import addresses_to_check
from prober.do_not_list import DoNotList
from prober.outcomes import Role
from prober.urls import Url, parse_listed

A, B, REPO = "https://a.test/page", "https://b.test/page", "https://github.com/acme/a"
V1, V2 = "https://b.test/v1", "https://b.test/v2"


def addresses(**roles):
    return tuple(Address(Role(role), x) for role, urls in roles.items() for x in urls.split())


SHEET = [
    Listing(A, "A", addresses=addresses(website=A, repository=REPO)),
    Listing(V1, "B", addresses=addresses(endpoint=f"{V1} {V2}")),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="census"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with read_census(tmp_path / name) as census:
            return Census(
                list(census.listings), None, [], census.skipped_addresses, census.warnings
            )

    return read


def requested(census):
    listed = (url for x in census.listings for url in (x.url, *(a.url for a in x.addresses)))
    return {url.text for url in map(parse_listed, listed) if isinstance(url, Url)}


@pytest.mark.parametrize(
    "text",
    [
        f"Name;Website;Repository;Endpoint\nA;{A};{REPO};\nB;;;{V1} {V2}\n",
        f'Title,Remote URL,GitHub repo,Home page\nA,n/a,{REPO},{A}\nB,"{V1},\n{V2}",-,\n',
        f"name\tsite\tSource code\tEndpoint 1\tEndpoint 2\nA\t{A}\t{REPO}\t\t\nB\t\t\t{V1}\t{V2}\n",
        f"|Name|Website|GitHub|Endpoint|\n|-|-|-|-|\n|A|{A}|{REPO}||\n|B|||{V1}<br>{V2}|\n",
        f"# List\n\n|Name|GitHub|Website|Remote|\n|-|-|-|-|\n|A|[code]({REPO})|[site]({A})||\n"
        f"|B|||`{V1}`, `{V2}`|\n",
        json.dumps(
            [
                {"name": "A", "repository": {"type": "git", "url": REPO}, "homepage": A},
                {"name": "B", "remotes": [{"url": V1}, V2], "website": None},
            ]
        ),
    ],
)
def test_columns_and_keys_that_name_a_role(read, text):
    assert read(text).listings == SHEET


def test_addresses_are_written_and_read_back(read, tmp_path):
    given = [*SHEET, Listing(None, addresses=addresses(endpoint="https://{x}.test/"))]
    write_census(Census(given), tmp_path / "out.json")
    assert read((tmp_path / "out.json").read_bytes()).listings == given


def test_bad_addresses_are_skipped_and_counted_and_the_rest_scrubbed(read):
    bad = [{"role": "blog", "url": A}, {"role": "website", "url": 7}, {"role": [], "url": A}, None]
    many = [{"role": "Endpoint", "url": f"https://ada:pw@a.test/{n}"} for n in range(21)]
    census = read(
        json.dumps([{"url": A, "addresses": bad + many, "github": ["acme", {"url": []}]}])
    )
    kept = " ".join(f"https://a.test/{n}" for n in range(20))
    assert census.listings == [Listing(A, addresses=addresses(endpoint=kept))]
    assert census.skipped_addresses == 6
    assert "skipped 6 addresses" in census.warnings[0]


@pytest.mark.parametrize(
    "cell",
    [
        *(f"{A}{x}{B}" for x in ("", " ", ",", ", ", ";", "|", " / ", " and ", "<br>", "\t")),
        *(f"{A}{x}{B}" for x in "\uff0c\u3001\uff1b\u3000\u00a0"),
        *(f"{A} (old), {B} (new)", f"[one]({A}) [https://b.test/pa…]({B})", f"<{A}> <{B}>"),
        *("a.test/page b.test/page", "a.test/page,b.test/page", f"{A}, b.test/page"),
        f"Site: {A}. Docs: {B}.",
    ],
)
def test_several_urls_in_one_place_are_each_an_address(read, cell):
    for text in (f'name,url\nx,"{cell}"\n', json.dumps([{"url": cell}]), f"url\n{cell}\n"):
        census = read(text)
        assert requested(census) == {A, B}
        assert [len(x.addresses) for x in census.listings] == [2]


@pytest.mark.parametrize(
    "typed",
    [
        *(A + x for x in "\uff0c\u3002\u3001\uff1b\uff09\uff01\u300d.,;)>\u201d\u200b"),
        *(
            f"{A} (beta)",
            f"{A} - a tool",
            f"{A} is a tool",
            f"{A}\uff08测试\uff09",
            f"{A}\uff0c很好",
        ),
        *(f"({A})", f"**{A}**", f"\u201c{A}\u201d", f"{A} \u2b50", f"{A}\u2b50", f"{A}\u2014new"),
    ],
)
def test_what_stands_around_a_url_is_not_requested(read, typed):
    for text in (f'name,url\nx,"{typed}"\n', f"{A}\n{typed}\n", f"# List\n\n- X: {typed}\n"):
        assert requested(read(text)) == {A}


@pytest.mark.parametrize("typed", [f"{A}…", f"{A}...", f"{A} two"])
def test_a_url_whose_end_cannot_be_told_is_uncheckable_and_still_removable(read, typed):
    census = read(f"name,url\nx,{typed}\n")
    assert requested(census) == set()
    assert DoNotList(["a.test"]).blocks_url(census.listings[0].url)


@pytest.mark.parametrize(
    "url",
    [
        *("https://a.test/Acme_(tool)", "https://a.test/?tools=a.io,b/c", "https://a.test/a,b"),
        *("https://a.test/web/2026/https://b.test/", "https://a.test/wiki/北京\uff08市\uff09"),
        *("https://a.test/My File.pdf", "https://a.test/<id>/x", "https://{x}.test/{y}"),
        *("https://a.test/mcp/?", 'https://a.test/?q={"a":1}', "https://a.test/__init__"),
    ],
)
def test_what_is_part_of_a_url_stays(read, url):
    quoted = url.replace('"', '""')
    assert read(f'name,url\nx,"{quoted}"\n').listings == [Listing(url, "x")]


def test_words_are_not_taken_for_a_host(read):
    assert requested(read(f"name,url\nx,Node.js server\ny,{A}\n")) == {A}


def test_an_unquoted_remark_is_not_joined_to_the_url(read):
    assert requested(read(f"name,url\nx,{A},Notes\ny,{B},{V1}\n")) == {A, B, V1}


def test_run_together_urls_from_any_other_source_are_not_requested():
    assert not any(isinstance(parse_listed(x), Url) for x in (f"{A} {B}", f"{A},{B}", f"{A}\u3002"))


def test_spans_in_a_markdown_line():
    line = f"- [{A}]({A}), see <{B}> or ({V1})."
    assert [line[start:end] for start, end in urls_in(line)] == [A, A, B, V1]


def entry(name, version, latest=None, status="active"):
    server = {"name": f"test.acme/{name}", "version": version, "remotes": [{"url": V1}]}
    official = {"status": status} | ({} if latest is None else {"isLatest": latest})
    return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}}


ENTRIES = [
    *(entry("a", "1.0.0", True), entry("a", "2.0.0", False), entry("gone", "1", True, "deleted")),
    *(entry("b", "1.10.0"), entry("b", "1.9.0"), entry("b", "1.10.0-rc1")),
]
PAGES = [{"servers": ENTRIES[:3], "metadata": {"nextCursor": "x"}}, {"servers": ENTRIES[3:]}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"servers": ENTRIES, "metadata": {"count": 6}}),
        gzip.compress(json.dumps(ENTRIES).encode()),
        "\n".join(map(json.dumps, ENTRIES)),
        json.dumps(PAGES),
        "".join(map(json.dumps, PAGES)),
    ],
    ids=["page", "dump", "lines", "pages", "joined pages"],
)
def test_the_registry_gives_its_latest_versions(read, content):
    census = read(content)
    found = [(x.name, x.facts["version"], x.source) for x in census.listings]
    assert found == [
        ("test.acme/a", "1.0.0", "mcp_registry"),
        ("test.acme/b", "1.10.0", "mcp_registry"),
    ]
    assert {x.addresses for x in census.listings} == {addresses(endpoint=V1)}
    assert census.warnings == []


def test_a_server_json_and_a_page_that_is_one_of_several(read):
    (listing,) = read(json.dumps(ENTRIES[0]["server"], indent=2)).listings
    assert (listing.name, listing.url) == ("test.acme/a", V1)
    assert "one page of several" in read(json.dumps(PAGES[0])).warnings[0]
    with pytest.raises(InputError, match="only deleted or superseded"):
        read(json.dumps(ENTRIES[1:3]))


def workbook(*sheets):
    """A cell may be a pair: its text and its hyperlink."""
    book = Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for r, row in enumerate(rows, 1):
            for c, value in enumerate(row, 1):
                text, link = value if isinstance(value, tuple) else (value, None)
                sheet.cell(r, c, text).hyperlink = link
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_workbook_gives_its_cells_and_their_hyperlinks(read):
    rows = [
        *(["Our servers"], [], ["Name", "Website", "Repository", "Endpoint"]),
        ["A", ("Visit", A), f'=HYPERLINK("{REPO}","code")'],
        *([], ["B", None, None, (f"{V1}\n{V2}", V1)]),
    ]
    census = read(workbook([["Read me first"]], rows, [["url"], [B]]))
    assert census.listings == SHEET
    assert "only the sheet 'Sheet1' was read, and not 'Sheet2'" in census.warnings[0]
    assert read(workbook([["Name", "ID"], [("A", A), 7]])).listings == [Listing(A, "A", id="7")]
    assert read(workbook([["Questions? See", B]], rows)).listings == SHEET
    assert read(workbook([[A], [("B", B)]])).listings == [Listing(A), Listing(B)]


def test_excels_escape_for_a_carriage_return_is_no_part_of_an_address(read):
    census = read(workbook([["Name", "Endpoint"], ["B_x000D_", f"{V1}_x000D_\n{V2}_x000D_"]]))
    assert census.listings == SHEET[1:]


def test_a_heading_with_a_line_break_keeps_every_column_in_its_place(read):
    header = ["Name", "Website\n(official)", "Repository", "MCP\nendpoint"]
    rows = [["Our servers"], header, ["A", A, REPO, ""], ["B", "", "", f"{V1} {V2}"]]
    text = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    assert read(text).listings == read(workbook(rows)).listings == SHEET


def test_a_workbook_that_is_too_large_damaged_or_empty_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="no sheet has a header"):
        read(workbook([["Notes"], [1]]))
    good, damaged = zipfile.ZipFile(io.BytesIO(workbook([["url"], [A]]))), io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in good.namelist():
            archive.writestr(name, good.read(name)[: -30 if "sheet1" in name else None])
    with pytest.raises(InputError, match="workbook is damaged"):
        read(damaged.getvalue())
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacked, which is the limit"):
        read(workbook([["url"], ["x" * 20_000]]))


def test_a_diff_names_the_addresses_that_changed_and_not_their_spelling():
    old = Listing(A, "A", addresses=addresses(endpoint=V1, repository=REPO))
    new = Listing(A, "A", addresses=addresses(endpoint=V2, repository=f"{REPO}.git"))
    (change,) = changes_by_source([old], [new]).values()
    assert (change.added, change.removed) == ([], [])
    assert [(x.added, x.removed) for x in change.readdressed] == [
        ([Address(Role.ENDPOINT, V2)], [Address(Role.ENDPOINT, V1)])
    ]


def test_check_takes_each_address_once_and_none_of_a_removed_listing():
    named = Listing("https://c.test/", "test.c/x", addresses=addresses(endpoint="https://d.test/"))
    assert addresses_to_check([*SHEET, named], DoNotList(["test.c/x", A])) == [
        (A, None),
        (V1, Role.ENDPOINT),
        (V2, Role.ENDPOINT),
    ]
