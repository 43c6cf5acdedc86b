"""DuckDB's reading of a large file must agree with the line-by-line reading of a small one."""

import numpy as np
import pandas as pd
import pytest

from forecaster.reading.readers import bulk, delimited, lanes

TIMES = pd.date_range("2024-01-01", periods=750, freq="12h").repeat(2)
SPOILT = {
    700: "",
    701: "{t}{s}north{s}n/a",
    702: "{t}{s}north{s}1_0",
    703: "never{s}north{s}1",
    704: "{t}{s}rare{s}2",
    705: "{t}{s}north{s}1{s}2{s}3",
    706: "{t}{s}north",
    707: "{s}{s}",
    1499: "Total{s}{s}9",
}


def export(spelling, separator, mark, spoilt, line_end):
    values = np.random.default_rng(0).integers(-5000, 500000, len(TIMES)) / 100
    lines = [
        spoilt.get(row, "{t}{s}{n}{s}{v}").format(
            t=f"{time:{spelling}}", s=separator, n=("north", "007")[row % 2], v=str(value).replace(".", mark)
        )
        for row, (time, value) in enumerate(zip(TIMES, values, strict=True))
    ]
    return line_end.join(["A title", "", separator.join(["time", "meter", "Wärme"]), *lines])


@pytest.mark.parametrize("spoilt", [{}, SPOILT], ids=["clean", "spoilt"])
@pytest.mark.parametrize(
    ("spelling", "separator", "mark", "line_end", "encoding"),
    [
        ("%Y-%m-%d %H:%M:%S", ",", ".", "\n", "utf-8"),
        ("%Y-%m-%dT%H:%M:%S.000+01:00", ",", ".", "\n", "utf-8-sig"),
        ("%d.%m.%y %H:%M", ";", ",", "\r\n", "cp1252"),
        ("%m/%d/%Y %I:%M %p", "\t", ".", "\r\n", "utf-8"),
        ("%d %b %Y %H:%M", "|", ".", "\n", "utf-8"),
    ],
)
def test_both_readers_agree(loaded, file, monkeypatch, spelling, separator, mark, line_end, encoding, spoilt):
    path = file(export(spelling, separator, mark, spoilt, line_end), "large[1].csv", encoding)
    slowly, rejected = loaded(path), loaded.report.rejected
    tables, read_like = [], bulk.read_like
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.setattr(lanes, "_FIRST_ROWS", 100)
    monkeypatch.setattr(bulk, "read_like", lambda *given: tables.append(read_like(*given)) or tables[0])
    assert loaded(path) == slowly
    assert tables[0] is not None
    assert loaded.report.rejected[["line", "reason"]].equals(rejected[["line", "reason"]])
    assert rejected["line"].tolist() == ([706, 707, 709, 1503] if spoilt else [])


def test_a_long_preamble(loaded, file, monkeypatch):
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    lines = ["key,value", *["# a remark"] * 80, "time,heat,a,b", *(f"{time},1,2,3" for time in TIMES[::2])]
    assert len(loaded(file("\n".join(lines)))["heat"]) == len(TIMES) / 2


@pytest.mark.parametrize("comment", ['"two\nlines"', '"never closed', ' "a, b"'])
def test_irregular_quotes_lose_no_rows(loaded, file, monkeypatch, comment):
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    lines = [f"{time},{row},{comment if row == 407 else 'ok'}" for row, time in enumerate(TIMES[::2])]
    assert len(loaded(file("\n".join(["time,heat,comment", *lines])))["heat"]) == len(TIMES) / 2
