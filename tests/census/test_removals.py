from concurrent.futures import ThreadPoolExecutor

import pytest

from census.removals import add_entries, checked_entry
from common.errors import InputError
from prober.do_not_list import DoNotList


@pytest.mark.parametrize(
    "written",
    [
        "",
        "acme",
        "#a.test",
        "a.test\nb.test",
        "ada@a.test",
        "ftp://a.test",
        "https://a.test/*",
        "/x",
    ],
)
def test_an_entry_that_would_match_nothing_is_refused(written):
    with pytest.raises(InputError, match="is not a URL"):
        checked_entry(written)


@pytest.mark.parametrize(
    "written", ["*.A.test", " a.test/ ", "a.test.", "a.test/x", "http://a.test/x/"]
)
def test_an_accepted_entry_covers_what_was_meant(written):
    assert DoNotList([checked_entry(written)]).blocks_url("https://a.test/x")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_edited_by_hand_keeps_its_text(tmp_path, encoding):
    (file := tmp_path / "removed").write_text("# asked by mail\na.test", encoding)
    assert add_entries(file, ["a.test", "b.test", "b.test"]) == ["b.test"]
    assert file.read_text(encoding) == "# asked by mail\na.test\nb.test\n"


def test_additions_at_one_moment_are_all_kept_once(tmp_path):
    hosts = [f"host-{n % 10}.test" for n in range(30)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda host: add_entries(tmp_path / "removed", [host]), hosts))
    assert sorted((tmp_path / "removed").read_text().split()) == sorted(set(hosts))
