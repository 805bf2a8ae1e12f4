from datetime import date

import pytest

from census.dates import parse_date


@pytest.mark.parametrize(
    "written",
    [
        *("2026-10-01", " 2026/10/1 ", "2026.10.01", "20261001", "2026年10月1日", "01.10.2026"),
        *("2026-10-01T23:30:00-05:00", "2026-10-01 00:00:00.123 UTC", "20261001T120000Z"),
        *("1 Oct 2026", "01-Oct-26", "October 1st, 2026", "Thursday, 1 October 2026 at 3:04 PM"),
        *("Thu, 01 Oct 2026 12:00:00 GMT", "Thu Oct  1 12:00:00 2026"),
        *("1790856000", "1790856000000"),
    ],
)
def test_spellings_of_one_day(written):
    assert parse_date(written) == date(2026, 10, 1)


@pytest.mark.parametrize("written", ["25/10/2026", "10/25/2026", "10/25/26"])
def test_a_day_past_the_twelfth_settles_the_order(written):
    assert parse_date(written) == date(2026, 10, 25)


@pytest.mark.parametrize("written", ["01/10/2026", "1-10-2026", "26-10-01"])
def test_an_ambiguous_date_names_its_readings(written):
    with pytest.raises(ValueError, match=r"ambiguous.*2026-10-01"):
        parse_date(written)


@pytest.mark.parametrize("written", ["soon", "2026-02-30", "2026-10", "1 Ju 2026", "46296", "²²²"])
def test_what_is_no_date(written):
    with pytest.raises(ValueError, match="not a date"):
        parse_date(written)
