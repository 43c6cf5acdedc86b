"""Bad rows are listed, and what is ambiguous or too large is refused with its remedy."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from forecaster.errors import ForecasterError
from forecaster.reading.readers import limits

GOOD = "time,heat\n2024-01-13 00:00,1\n2024-01-13 01:00,2\n"


def test_every_bad_row_is_listed_with_its_line(loaded, file):
    lines = [
        "Export",
        "time,heat",
        "2024-02-30 00:00,9",
        "2024-01-13 00:00,1",
        "",
        "2024-01-13 01:00,#DIV/0!",
        "2024-01-13 02:00,n/a",
        "2024-01-13 03:00,inf",
        "2024-01-13 04:00,4,5",
        "2024-01-13 05:00,5",
        "2024-01-13 05:00,6",
        ",7",
        "2024-03-31 02:00,8",
        "9999-12-31 00:00,8",
        "Total,28",
    ]
    assert [value for *_, value in loaded(file("\n".join(lines)))["heat"]] == [1, 6]
    report = loaded.report
    reasons = dict(report.rejected[["line", "reason"]].values)
    assert reasons.pop(13).startswith("a time that clocks skipped in Europe/Berlin")
    assert reasons == {
        **dict.fromkeys([3, 14, 15], "not a date and time"),
        **dict.fromkeys([6, 8], "not a number"),
        9: "more fields than the header has",
        10: "a later row gives another value for the same time",
        12: "no time",
    }
    assert report.series["blank"].tolist() == [3]
    assert any("05:00, warning" in finding for finding in report.findings)


def test_no_nan_or_infinity_is_stored(loaded):
    frame = pd.DataFrame(
        {"heat": [1, np.nan, np.inf, -np.inf, 1e308]}, pd.date_range("2024", periods=5, freq="h")
    )
    assert len(loaded(frame)["heat"]) == 1
    assert loaded.report.rejected["line"].tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        ("time,heat\n01/02/2024,1\n02/02/2024,2\n", "date_order", {"date_order": "dmy"}),
        ("time,heat\n13/01/2024,1\n01/14/2024,2\n", "two ways", {"date_order": "dmy"}),
        (
            "time,heat\n" + "".join(f"2024-{day:02}-01,1\n" for day in range(1, 13)) + "13/01/2024,1\n",
            "two ways",
            {"date_order": "dmy"},
        ),
        ("time;heat\n2024-01-01;987\n2024-01-02;1.234\n", "line 3.*1.234.*decimal", {"decimal": ","}),
        ('time,heat\n2024-01-01,"1,234"\n', "decimal", {"decimal": "."}),
        ("date,hour,heat\n2024-01-01,1,5\n2024-01-01,2,5\n", "labels", {"labels": "end"}),
        (
            "time,plant,heat\n"
            + "".join(f"2024-01-{1 + row // 2:02},{row % 2},{row}\n" for row in range(40)),
            "series_column",
            {"series_column": "plant"},
        ),
        ("n,heat\n45000,1\n45001,2\n", "no column of dates.*time_column", {"time_column": "n"}),
        ("time,heat\n2024-01-13 24:00,1\n", "interval", {"interval": "1h"}),
    ],
)
def test_an_ambiguous_file_stops_and_names_the_option(loaded, file, content, message, remedy):
    with pytest.raises(ForecasterError, match=message):
        loaded(file(content))
    assert loaded(file(content), **remedy)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n\n", "no rows"),
        (b"time,heat\n", "no rows"),
        (b"time,heat\nsoon,1\n", "'soon'.*is not a date"),
        (b"time,state\n2024-01-01,on\n", "no column of numbers"),
        (b"time,heat,Heat\n2024-01-01,1,2\n", "would be one series"),
        (b"time,heat\n2024-01-01,1,5\n2024-01-02,2,5\n", "more fields"),
        (b"time,heat\n2024-01-01,1 kW\n2024-01-02,2 MW\n", "mixes the units"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"PK\x03\x04 and no more", "no spreadsheet"),
        (gzip.compress(GOOD.encode()), "compressed"),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(loaded, file, content, message):
    with pytest.raises(ForecasterError, match=message):
        loaded(file(content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["haet"]}, "Did you mean 'heat'"),
        ({"columns": ["heat", "gas"]}, "'gas'"),
        ({"units": {"haet": "MW"}}, "Did you mean 'heat'"),
        ({"cumulative": ["haet"]}, "Did you mean 'heat'"),
        ({"units": "MW"}, "does not name its series"),
        ({"kinds": {"heat": "power"}}, "'amount', 'rate', 'state'"),
        ({"units": {"heat": "MW"}, "kinds": {"heat": "amount"}}, "of kind 'rate'"),
        ({"units": {"heat": "MW"}, "cumulative": True}, "register counts an amount"),
        ({"timezone": "Europe/Berlinn"}, "Did you mean 'Europe/Berlin'"),
        ({"labels": "middle"}, "'end', 'start'"),
        ({"time_column": "when"}, "'heat', 'time'"),
        ({"interval": "often"}, "not a duration"),
        ({"encoding": "klingon"}, "klingon"),
    ],
)
def test_a_wrong_option_is_never_skipped(loaded, file, options, message):
    with pytest.raises(ForecasterError, match=message):
        loaded(file(GOOD), **options)


@pytest.mark.parametrize("source", ["missing.csv", ".", 5, [], io.StringIO(GOOD), {"heat": [1]}])
def test_what_is_no_source(loaded, source):
    with pytest.raises(ForecasterError, match=r"Cannot read|nothing to load"):
        loaded(source)


@pytest.mark.parametrize(
    ("limit", "value"), [("MOST_BYTES", 10), ("MOST_SLOW_BYTES", 10), ("MOST_COLUMNS", 1), ("MOST_CELLS", 3)]
)
def test_limits(loaded, file, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ForecasterError, match=r"limit.*Split it"):
        loaded(file(GOOD))


def test_a_wrong_order_of_dates_is_refused_rather_than_half_read(loaded, file):
    with pytest.raises(ForecasterError, match="all are in the order 'mdy'"):
        loaded(file("time,heat\n" + "".join(f"01/{day}/2024,1\n" for day in range(1, 20))), date_order="dmy")


def test_a_stray_cell_in_the_far_corner_of_a_sheet(loaded, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "time", "x"
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(ForecasterError, match="limit"):
        loaded(tmp_path / "stray.xlsx")
