import pandas as pd
import pytest

from forecaster.errors import ForecasterError
from forecaster.reading import read_table

ZONE = "Europe/Berlin"


def test_a_scenario(file):
    content = (
        "Cold spell\nDatum;Uhrzeit;temperature (°C);note\n15.01.2024;07:00;-1,5;x\n;;;\n15.01.2024;06:00;;\n"
    )
    frame = read_table(file(content), ZONE)
    assert frame["time"].tolist() == [pd.Timestamp(f"2024-01-15 {hour}:00", tz=ZONE) for hour in (7, 6)]
    assert frame["temperature"].tolist()[0] == -1.5
    assert frame[["temperature", "note"]].iloc[1].isna().all()
    assert frame.attrs["units"] == {"temperature": "°C"}


def test_weather_forecasts_have_two_times(file):
    content = "Issue time,valid,air\n" + "".join(
        f"2024-01-15T00:00Z,2024-01-15 {hour}:00,1\n" for hour in "67"
    )
    frame = read_table(file(content), ZONE, times=("time", "issue_time"))
    assert frame["issue_time"].dt.hour.tolist() == [1, 1]
    assert frame["time"].dt.hour.tolist() == [6, 7]


def test_each_issue_passes_the_repeated_hour_by_itself():
    hours = pd.date_range("2024-10-27 01:00", periods=4, freq="h", tz=ZONE)
    for times in (hours, hours.delete(2)):
        frame = pd.concat(
            pd.DataFrame({"issued": f"2024-10-2{day}", "time": times.tz_localize(None), "air": 1})
            for day in (4, 5, 6)
        )
        assert read_table(frame, ZONE, times=("time", "issued"))["time"].tolist() == times.tolist() * 3


@pytest.mark.parametrize("times", [(), None])
def test_tables_without_times(file, times):
    curve = read_table(file("Design curve\ntemperature;heat\n-12;310,5\n\n15;40\n"), ZONE, times=times)
    assert curve.to_dict("list") == {"temperature": [-12, 15], "heat": [310.5, 40]}
    assert read_table(file("temperature\n-12.5\n3\n"), ZONE, times=times)["temperature"].tolist() == [
        -12.5,
        3,
    ]
    assert read_table(file("temperature\n-12,5\n3,5\n"), ZONE, times=times)["temperature"].tolist() == [
        -12.5,
        3.5,
    ]


def test_an_empty_frame_keeps_its_columns():
    frame = pd.DataFrame({"time": pd.to_datetime([]), "air": pd.Series([], dtype=float)})
    assert read_table(frame, ZONE).shape == (0, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,air\n2024-01-15,1\n2024-01-16,cold\n", "line 3, column 'air': not a number: 'cold'"),
        ("time,air\n2024-01-15,1\nlater,2\n", "line 3.*'later'"),
        ("time,air\n2024-03-31 02:30,1\n", "clocks skipped"),
        ("air,wind\n1,2\n", "no column of dates"),
    ],
)
def test_a_bad_cell_is_an_error(file, content, message):
    with pytest.raises(ForecasterError, match=message):
        read_table(file(content), ZONE)
