"""One small history, saved in many ways, must always give the same readings."""

import io
from datetime import datetime, time, timedelta

import duckdb
import openpyxl
import pandas as pd
import pytest

from forecaster.errors import ForecasterError

TIMES = [datetime(2024, 1, 13, 22) + timedelta(hours=hour) for hour in range(4)]
VALUES = [1234.5, -7.25, 0.0, 980.0]
EXPECTED = {
    "heat": [
        (f"{one - timedelta(hours=1):%Y-%m-%d %H:%M}", 3600, value)
        for one, value in zip(TIMES, VALUES, strict=True)
    ]
}


def text(row="{t:%Y-%m-%d %H:%M},{v}", header="time,heat", values=VALUES, times=TIMES):
    return "\n".join([header, *(row.format(t=t, v=v) for t, v in zip(times, values, strict=True))]) + "\n"


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000+01:00",
        "%Y-%m-%d %H:%M:%S+01",
        "%Y-%m-%d %H:%M +0100",
        "%d.%m.%Y %H:%M",
        "%d/%m/%y %H:%M",
        "%y-%m-%d %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%Y/%m/%d %H.%M",
        "%Y%m%d%H%M",
        "%Y%m%d%H",
        "%Y%m%dT%H%M%S",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        '"%a, %B %d, %Y %I %p"',
        "%d. Januar %Y %H:%M Uhr",
        "%d janv. %Y %Hh%M",
        "%Y年%m月%d日 %H:%M",
        "%d.%m.%Y %H:%M CET",
        "%d%b%Y:%H:%M:%S",
        "%b %d %Y %H:%M",
    ],
)
def test_times(loaded, file, spelling):
    assert (
        loaded(file(text(f"{{t:{spelling}}},{{v}}")), date_order="ymd" if "%y-" in spelling[:3] else None)
        == EXPECTED
    )


@pytest.mark.parametrize(
    "times",
    [
        [45304 + hour / 24 for hour in range(22, 26)],
        [1705179600 + 3600 * hour for hour in range(4)],
        [1705179600000 + 3600000 * hour for hour in range(4)],
        ["13.01.2024 22:00", "13.01.2024 23:00", "14.01.2024", "14.01.2024 01:00"],
        ["2024-01-13 21:00Z", "2024-01-13 23:00", "2024-01-13T18:00-05:00", "2024-01-14 05:30+05:30"],
        ["2024-01-13 22:00:03", "2024-01-13 22:59:58", "2024-01-14 00:00:00.4", "2024-01-14 01:00:21"],
        [
            "13/01/2024 22:00-23:00",
            "13/01/2024 23:00-00:00",
            "14/01/2024 00:00-01:00",
            "14/01/2024 01:00-02:00",
        ],
        [f"{one:%d.%m.%Y %H:%M} - {one + timedelta(hours=1):%d.%m.%Y %H:%M}" for one in TIMES],
        ["2024-01-13 23:00", "2024-01-13 24:00", "2024-01-14 01:00", "2024-01-14 02:00"],
    ],
)
def test_times_that_no_format_describes(loaded, file, times):
    assert loaded(file(text("{t},{v}", times=times))) == EXPECTED


@pytest.mark.parametrize(
    "values",
    [
        ["1234,5", "-7,25", "0", "980"],
        ["1.234,50", "7,25-", "0,00", "980,00"],
        ["1\u00a0234,5", "−7,25", ",0", "+980"],
        ["1,234.5", "(7.25)", "0", "９８０"],
        ["1'234.5", " -7.25 ", "0.", "9.8E+02"],
        ["1234.5 kW", "-7.25 kW", "0 kW", "980kW"],
    ],
)
def test_numbers(loaded, file, values):
    assert loaded(file(text("{t};{v}", "time;heat", values))) == EXPECTED


LAYOUTS = {
    "tabs": text("{t}\t{v}", "time\theat"),
    "bars": text("{t} | {v}", "time | heat"),
    "spaces": text("{t:%Y-%m-%d  %H:%M}   {v}", "date clock heat"),
    "all quoted": text('"{t}", "{v}"', '"time", "heat"'),
    "lines quoted": text('"{t},""{v}"""', '"time,""heat"""'),
    "windows": "\ufeffsep=,\r\n" + text().replace("\n", ",\r\n") + ",,\r\n\r\n",
    "old mac": text().replace("\n", "\r"),
    "titles": "Meter export\nExported,2024-02-01 09:00\nMeter,4711\n\n" + text(),
    "units row": text(header="time,heat\n,MW"),
    "group row": text(header="When,Plant\ntime,heat"),
    "newest first": text(times=TIMES[::-1], values=VALUES[::-1]),
    "shuffled and repeated": text(
        times=[TIMES[at] for at in (2, 0, 3, 1, 0)], values=[VALUES[at] for at in (2, 0, 3, 1, 0)]
    ),
    "time last": text("ok,{v},{t}", "status,heat,when"),
    "date and clock": text("{t:%H:%M},{t:%d.%m.%Y},{v}", "Uhrzeit,Datum,heat"),
    "hours from 0": text("{t:%Y-%m-%d},{t.hour},{v}", "date,hour,heat"),
    "calendar columns": text("{t.year},{t.month},{t.day},{t.hour},0,{v}", "Year,Month,Day,Hour,Minute,heat"),
    "zone in header": text(header="Time (UTC),heat", times=[one - timedelta(hours=1) for one in TIMES]),
    "ends in header": text(header="Interval End,heat", times=[one + timedelta(hours=1) for one in TIMES]),
    "long": text("{t},heat,{v},MW", "time,tag,value,unit"),
    "identifiers": text("{t},17,000012345678901,{v}", "time,site_id,Contador,heat"),
    "saved row numbers": text("{t.hour},{t},{v}", ",time,heat"),
    "bookkeeping": text("2024-02-01 09:00,{t},{v}", "created_at,period,heat"),
    "line break in a comment": text('{t},{v},"checked,\nfine"', "time,heat,comment"),
    "stray quote": text("{t},{v},ok", "time,heat,comment").replace("ok", '"5 inch', 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(loaded, file, layout):
    assert loaded(file(LAYOUTS[layout])) == EXPECTED
    assert loaded.report.rejected.empty


def test_tables_side_by_side_keep_their_own_times(loaded, file):
    rows = loaded(file(text("2024-05-01 {t:%H:%M},1,{t},{v}", "time,gas,time,heat")))
    assert rows["heat"] == EXPECTED["heat"]
    assert rows["gas"][0][0] == "2024-04-30 22:00"


@pytest.mark.parametrize("spelling", ["%b-%y", "%B %Y", "%Y-%m", "%m/%Y"])
def test_months(loaded, file, spelling):
    rows = loaded(file(text(f"{{t:{spelling}}},{{v}}", times=pd.date_range("2023-11", periods=4, freq="MS"))))
    assert rows["heat"][-1] == ("2024-01-31 23:00", 29 * 86400, VALUES[-1])


def test_a_file_without_a_header_keeps_its_first_row(loaded, file):
    assert loaded(file(text(header="")), columns={"column2": "heat"}) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings(loaded, file, encoding):
    assert loaded(file(text(header="Zeit,Wärme (m³)"), encoding=encoding)) == {"Wärme": EXPECTED["heat"]}
    assert loaded.report.series["unit"].tolist() == ["m³"]


def test_another_encoding_is_an_option(loaded, file):
    assert list(loaded(file(text(header="Время,Тепло"), encoding="cp1251"), encoding="cp1251")) == ["Тепло"]


@pytest.mark.parametrize(
    "sheets",
    [
        [[["time", "heat"], *zip(TIMES, VALUES, strict=True)]],
        [
            [["Notes"], ["Read by", 2]],
            [
                ["Title"],
                [],
                [None, "time", "heat"],
                *([None, t, v] for t, v in zip(TIMES, VALUES, strict=True)),
            ],
        ],
        [
            [
                ["date", "clock", "heat"],
                *([t.date(), time(t.hour), v] for t, v in zip(TIMES, VALUES, strict=True)),
            ]
        ],
        [[["time", "heat"], *zip(TIMES, ["1.234,5", -7.25, "0", 980], strict=True)]],
        [
            [["time", "heat"], *zip(TIMES[half], VALUES[half], strict=True)]
            for half in (slice(2), slice(2, 4))
        ],
    ],
    ids=["plain", "after notes", "date and clock", "numbers as text", "a sheet a day"],
)
def test_workbooks(loaded, file, sheets):
    assert loaded(file(workbook(*sheets), "misnamed.csv")) == EXPECTED


def test_sheets_and_their_lines_are_named(loaded, file):
    path = file(
        workbook([["time", "gas"], [TIMES[0], 1]], [[], ["time", "heat"], [TIMES[0], 1], [TIMES[1], "off"]])
    )
    assert list(loaded(path, sheet="Sheet1")) == ["heat"]
    assert loaded.report.rejected[["line", "value"]].values.tolist() == [[4, "off"]]
    with pytest.raises(ForecasterError, match="Choose from: 'Sheet', 'Sheet1'"):
        loaded(path, sheet="Data")


FRAME = pd.DataFrame({"time": TIMES, "heat": VALUES})


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index("time"),
        FRAME.set_index("time", drop=False),
        FRAME.set_index("time")["heat"]
        .rename_axis(None)
        .tz_localize("Europe/Berlin")
        .tz_convert("Asia/Kolkata"),
        FRAME.astype({"time": str, "heat": "Float64"}),
        FRAME.astype(object),
        FRAME.assign(tags=[[], [1], [2], [3]]),
        FRAME.astype({"time": "datetime64[ns]", "heat": "float32"}).set_axis([7, 3, 9, 1]),
        FRAME.set_index("time").to_period("h"),
        FRAME.melt("time"),
        FRAME.melt("time", var_name="series").astype({"series": "category"}).set_index(["series", "time"]),
    ],
)
def test_frames(loaded, frame):
    before = frame.copy()
    assert loaded(frame) == EXPECTED
    assert frame.equals(before)


def test_parquet_under_a_name_that_looks_like_a_pattern(loaded, tmp_path):
    duckdb.from_df(FRAME).write_parquet(str(path := tmp_path / "heat[1].parquet"))
    assert loaded(path) == loaded(io.BytesIO(path.read_bytes())) == EXPECTED
