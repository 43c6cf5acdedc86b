import numpy as np
import pandas as pd
import pytest

ZONE = "Europe/Berlin"
CHANGES = ["2024-03-31", "2024-10-27"]


def day_of(date, step):
    """The true starts of a local day's intervals, and the readings that a meter counting 0, 1, 2 gives."""
    starts = pd.date_range(
        date, pd.Timestamp(date) + pd.Timedelta(days=1), freq=step, tz=ZONE, inclusive="left"
    )
    seconds = int(pd.Timedelta(step).total_seconds())
    return starts, {
        "heat": [(f"{one:%Y-%m-%d %H:%M}", seconds, at) for at, one in enumerate(starts.tz_convert("UTC"))]
    }


def counting(times):
    return pd.DataFrame({"time": times, "heat": np.arange(len(times))})


@pytest.mark.parametrize("step", ["15min", "1h"])
@pytest.mark.parametrize("date", CHANGES)
class TestLocalTimes:
    def test_in_any_usual_order(self, loaded, date, step):
        starts, expected = day_of(date, step)
        frame = counting(starts.tz_localize(None))
        for ordered in (
            frame,
            frame[::-1],
            frame.sort_values("time", kind="stable"),
            pd.concat([frame, frame]),
        ):
            assert loaded(ordered) == expected

    def test_ends_on_either_clock(self, loaded, date, step):
        starts, expected = day_of(date, step)
        length = pd.Timedelta(step)
        assert loaded(counting((starts + length).tz_localize(None)), labels="end") == expected
        assert loaded(counting(starts.tz_localize(None) + length), labels="end") == expected

    def test_from_and_until(self, loaded, date, step):
        starts, expected = day_of(date, step)
        until = (starts + pd.Timedelta(step)).tz_localize(None)
        assert loaded(counting(starts.tz_localize(None)).assign(until=until)) == expected

    def test_periods_counted_through_the_day(self, loaded, date, step):
        starts, expected = day_of(date, step)
        frame = counting([date] * len(starts)).assign(period=np.arange(len(starts)) + 1)
        assert loaded(frame, labels="end") == expected

    def test_a_day_in_a_row(self, loaded, file, date, step):
        starts, expected = day_of(date, step)
        width = 25 if step == "1h" else 100
        cells = [*map(str, range(len(starts))), *[""] * (width - len(starts))]
        content = f"Date,{','.join(str(n + 1) for n in range(width))},Total\n{date},{','.join(cells)},999\n"
        assert loaded(file(content), columns={"value": "heat"}) == expected
        assert loaded.report.rejected.empty

    def test_row_by_row_and_again(self, loaded, date, step):
        starts, expected = day_of(date, step)
        frame = counting(starts.tz_localize(None))[: 5 if step == "1h" else 18]
        rows = [frame[row : row + 1] for row in range(len(frame))]
        assert loaded(*rows, *rows[::-3]) == {"heat": expected["heat"][: len(frame)]}


def test_a_missing_row_does_not_move_the_repeated_hour(loaded):
    starts, expected = day_of("2024-10-27", "15min")
    for missing in (8, 11, 12, 15):
        frame = counting(starts.tz_localize(None)).drop(missing)
        assert loaded(frame)["heat"] == [row for row in expected["heat"] if row[2] != missing]


def test_each_series_of_a_long_table_passes_the_hour_by_itself(loaded):
    starts, expected = day_of("2024-10-27", "1h")
    long = (
        counting(starts.tz_localize(None))
        .assign(gas=lambda frame: frame["heat"])
        .melt("time", ignore_index=False)
    )
    assert loaded(long.sort_index(kind="stable")) == {"heat": expected["heat"], "gas": expected["heat"]}


def test_a_clock_that_never_changes(loaded):
    rows = loaded(counting(pd.date_range("2024-03-31", periods=24, freq="h")), timezone="UTC+1")["heat"]
    assert (len(rows), rows[0][0], rows[-1][0]) == (24, "2024-03-30 23:00", "2024-03-31 22:00")


@pytest.mark.parametrize("clocks", [range(6, 30), range(1, 25)], ids=["gas day", "ends"])
def test_a_row_that_runs_past_midnight(loaded, file, clocks):
    content = (
        f"day;{';'.join(f'{hour % 24:02}:00' for hour in clocks)}\n15.01.2024;{';'.join(map(str, range(24)))}"
    )
    rows = loaded(file(content))["value"]
    assert rows[0][0] == ("2024-01-15 05:00" if clocks[0] == 6 else "2024-01-14 23:00")
    assert [row[1:] for row in rows] == [(3600, value) for value in range(24)]
