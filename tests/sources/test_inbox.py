import os
import time

import pytest

INBOX = 'type = "inbox"'
ROWS = "time,heat\n2025-01-06 01:00,10\n2025-01-06 02:00,11\n2025-01-06 03:00,12.5\n"


@pytest.fixture
def drop(wh):
    def write(name, text, age=10):
        (file := wh.store.folder / "inbox" / name).parent.mkdir(exist_ok=True)
        file.write_text(text)
        os.utime(file, (time.time() - age,) * 2)
        return file

    return write


def test_a_file_is_loaded_once_and_moved_when_it_has_been_quiet_for_an_hour(pull, drop, stored):
    file = drop("a.csv", ROWS)
    assert "3 new readings" in pull(INBOX).notes[0]
    assert file.exists() and not pull(INBOX).notes
    for _ in range(2):
        drop("a.csv", ROWS, age=4000)
        assert pull(INBOX).series == {"heat"}
    assert sorted(one.name for one in file.parent.rglob("*.csv")) == ["a.1.csv", "a.csv"]
    assert not file.exists() and list(stored("heat").values()) == [10, 11, 12.5]


def test_a_file_that_has_only_just_arrived_is_not_left_for_the_next_round(pull, drop, stored):
    drop("a.csv", ROWS, age=1.8)
    pull(INBOX)
    assert len(stored("heat")) == 3


def test_half_written_files_wait(pull, drop, stored):
    files = [
        drop("cut.csv", ROWS[:-4]),
        drop("cut.xlsx", "PK\3\4"),
        drop("b.csv.part", ROWS),
        drop(".c.csv", ROWS),
    ]
    fetched = pull(INBOX)
    assert not stored("heat") and not fetched.problems and all(file.exists() for file in files)
    assert len(fetched.notes) == 2
    drop("slow.csv", ROWS, age=100)
    assert "slow.csv waits" in " ".join(pull(INBOX + '\nsettle = "5min"').notes) and not stored("heat")


def test_a_writer_that_paused_for_long_loses_nothing(pull, drop, stored):
    drop("a.csv", ROWS[:-4], age=100)
    pull(INBOX)
    drop("a.csv", ROWS + "2025-01-06 04:00,13\n")
    pull(INBOX)
    assert list(stored("heat").values()) == [10, 11, 12.5, 13]


def test_a_bad_file_is_set_aside_with_the_reason_and_the_rest_go_on(pull, drop, stored):
    bad = drop("bad.csv", "these are\nno readings\n", age=200)
    drop("good.csv", ROWS, age=100)
    fetched = pull(INBOX)
    reason = (bad.parent / "rejected" / "bad.csv.reason.txt").read_text().strip()
    assert reason and " ".join(reason.split()) in " ".join(fetched.problems[0].split())
    assert (bad.parent / "rejected" / "bad.csv").read_text() == "these are\nno readings\n"
    assert not bad.exists() and len(stored("heat")) == 3 and not pull(INBOX).problems


def test_the_newer_file_wins_whatever_its_name(pull, drop, stored):
    drop("z.csv", ROWS, age=20)
    drop("a.csv", ROWS.replace("12.5", "12"), age=10)
    pull(INBOX)
    assert stored("heat")["2025-01-06 02:00"] == 12


def test_a_file_that_had_to_wait_does_not_undo_a_newer_one(pull, drop, stored):
    drop("old.csv", ROWS.rstrip(), age=30)
    drop("new.csv", ROWS.replace("12.5", "12"), age=10)
    pull(INBOX)
    drop("old.csv", ROWS.rstrip(), age=100)
    pull(INBOX)
    assert stored("heat")["2025-01-06 02:00"] == 12


def test_a_file_that_cannot_be_moved_blocks_no_other(pull, drop, stored):
    drop("rejected", "in the way", age=100)
    drop("bad.csv", "no readings\n", age=200)
    drop("good.csv", ROWS)
    assert (
        "could not be moved" in pull(INBOX + '\npattern = "*.csv"').problems[1] and len(stored("heat")) == 3
    )


def test_load_options_and_a_pattern(pull, drop, stored):
    drop("a.csv", ROWS)
    other = drop("readme.md", "not data", age=100)
    pull(INBOX + '\npattern = "*.csv"\ntimezone = "UTC"\ncolumns = { heat = "boiler" }')
    assert stored("boiler")["2025-01-06 01:00"] == 10 and other.exists()


def test_weather_forecasts(wh, pull, drop):
    wh.load(drop("past.dat", ROWS.replace("heat", "temperature")))
    drop(
        "w.csv",
        "issued,time,temperature\n2025-01-06 04:00,2025-01-06 05:00,3\n2025-01-06 04:00,2025-01-06 06:00,4\n",
    )
    pull(INBOX + '\npattern = "*.csv"\nholds = "weather forecasts"')
    assert list(wh.sql("SELECT value FROM weather_forecasts ORDER BY time")["value"]) == [3, 4]


def test_a_missing_share_is_down_and_the_warehouse_is_no_inbox(wh, pull, tmp_path):
    assert "is not there" in pull(f"{INBOX}\nfolder = '{tmp_path / 'share'}'").error
    assert "own folder" in pull(f"{INBOX}\nfolder = '.'").error
    assert wh.store.file.exists() and not (tmp_path / "share").exists()
