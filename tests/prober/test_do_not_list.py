import pytest

from common.errors import InputError
from prober.do_not_list import DoNotList, DoNotListFile

BLOCKED = [  # entry, URL
    ("acme.test", "https://acme.test/a"),
    ("acme.test", "http://Deep.Sub.ACME.test.:8080/a"),
    ("acme.test", "acme.test/a"),
    ("acme.test", "//acme.test/a"),
    ("acme.test", "https://ada:secret@acme.test/"),
    ("acme.test", "https://{tenant}.acme.test/mcp"),
    ("acme.test", "https://acme.test:{port}/mcp"),
    ("acme.test", "https:\\\\acme.test\\a"),
    ("acme.test", "https:/acme.test/a"),
    ("*.acme.test", "https://sub.acme.test/"),
    ("ACME.test.", "https://acme.test/"),
    ("bücher.test", "https://xn--bcher-kva.test/"),
    ("https://acme.test/a", "http://ACME.test/a/?utm_source=x#top"),
    ("acme.test/a", "https://acme.test/a"),
    ("https://github.com/acme/tool", "git+https://www.github.com/Acme/Tool.git"),
    ("https://a.trycloudflare.com/mcp", "https://a.trycloudflare.com/mcp"),
]
NOT_BLOCKED = [
    ("acme.test", "https://notacme.test/"),
    ("acme.test", "https://acme.test.other.test/"),
    ("acme.test", "https://acme.test@other.test/acme.test"),
    ("sub.acme.test", "https://acme.test/"),
    ("https://acme.test/a", "https://acme.test/ab"),
    ("https://github.com/acme/tool", "https://github.com/acme/other"),
    ("acme.test", None),
]


@pytest.mark.parametrize(("entry", "url"), BLOCKED)
def test_blocked(entry, url):
    assert DoNotList([entry]).blocks_url(url)


@pytest.mark.parametrize(("entry", "url"), NOT_BLOCKED)
def test_not_blocked(entry, url):
    assert not DoNotList([entry]).blocks_url(url)


def test_a_registry_name_blocks_its_listing_whatever_the_url():
    entries = DoNotList(["io.github.acme/Tool"])
    assert entries.blocks_listing("io.github.Acme/tool", None)
    assert not entries.blocks_listing("io.github.acme/other", "https://acme.test/")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_as_people_save_it(tmp_path, encoding):
    file = tmp_path / "list.txt"
    lines = "a.test\r\n\r\n# café\r\n  bücher.test  # asked in May\r\nhttps://c.test/#x\r\na.test"
    file.write_bytes(lines.encode(encoding))
    assert DoNotList.read(file).entries == ("a.test", "bücher.test", "https://c.test/#x")


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"OBSERVATORY_DO_NOT_LIST.*absent"):
        DoNotList.read(tmp_path / "absent")


def test_a_running_process_sees_edits_and_outlives_a_deletion(tmp_path):
    file = tmp_path / "list.txt"
    file.write_text("a.test\n")
    watched = DoNotListFile(file)
    assert not watched.current().blocks_host("b.test")
    file.write_text("a.test\nb.test\n")
    assert watched.current().blocks_host("b.test")
    file.unlink()
    assert watched.current().blocks_host("b.test")
