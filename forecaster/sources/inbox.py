"""A folder into which other systems drop files.

No one can tell a finished file from one whose writer has paused. So a loaded file stays for an hour, and is
loaded again if it changes: the later readings are added, and a value that was cut short is corrected.
"""

import time
from itertools import count
from pathlib import Path

from forecaster.errors import BusyError, ForecasterError, StorageError
from forecaster.forecasting import load_weather
from forecaster.loading import load
from forecaster.sources.settings import Settings
from forecaster.sources.source import LOAD_KEYS, Haul, load_options
from forecaster.storage.store import Store
from forecaster.times import HOUR, MINUTE

LOADED, REJECTED = "loaded", "rejected"
# How long a file must have been unchanged to be read; to be believed, if it looks cut short; and to be moved.
SETTLE, DOUBT, LINGER = 2.0, MINUTE, HOUR

_DRAFT_STARTS = (".", "~")
_DRAFT_ENDS = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", "thumbs.db", "desktop.ini")
_TEXT_ENDS = (".csv", ".tsv", ".txt")
_FILE_KEYS = ("sheet", "encoding")
_WEATHER_KEYS = ("columns", "issued_column", "timezone", "date_order", "decimal")


class Inbox:
    every = 0

    def __init__(self, settings: Settings) -> None:
        self.weather = settings.choice("holds", ("readings", "weather forecasts"), "readings") != "readings"
        option_keys = _WEATHER_KEYS if self.weather else (*LOAD_KEYS, *_FILE_KEYS)
        settings.allow("type", "folder", "pattern", "holds", "settle", *option_keys)
        self.folder, self.pattern = settings.text("folder", "inbox"), settings.text("pattern", "*")
        self.settle = settings.seconds("settle") or SETTLE
        self.options = load_options(settings, "issued_column", *_FILE_KEYS)
        if not self.pattern or Path(self.pattern).name != self.pattern or "**" in self.pattern:
            raise settings.wrong("pattern", 'a pattern for file names, such as "*.csv"')

    def pull(self, store: Store, haul: Haul, now: int) -> None:
        files = self._settled(self._folder(store), haul)
        earlier, loaded = haul.bookmark.get("loaded", {}), {}
        again = False
        for file in files:
            state = _state(file)
            # Once a file is loaded, so are all newer ones: they may correct it, and it may have had to wait.
            if earlier.get(file.name) == state and not again:
                loaded[file.name] = state
            elif self._take(store, file, haul):
                loaded[file.name], again = state, True
        haul.bookmark["loaded"] = loaded
        for file in files:
            if file.name in loaded and loaded[file.name] == _state(file) and _quiet_for(file) > LINGER:
                _move(file, LOADED, haul)

    def _folder(self, store: Store) -> Path:
        folder = (store.folder / Path(self.folder).expanduser()).resolve()
        if folder == store.folder:
            raise ForecasterError("An inbox cannot be the warehouse's own folder. Give it one of its own.")
        if folder.is_relative_to(store.folder):
            folder.mkdir(parents=True, exist_ok=True)
        if not folder.is_dir():  # elsewhere, it may be a share that is not mounted
            raise ForecasterError(f"The folder {folder} is not there. Make it, or mount it.")
        return folder

    def _settled(self, folder: Path, haul: Haul) -> list[Path]:
        """The files that are not being written, oldest first, so that corrections come last."""
        files = [file for file in folder.glob(self.pattern) if file.is_file() and not _is_draft(file)]
        if fresh := [quiet for quiet in map(_quiet_for, files) if quiet < SETTLE]:
            time.sleep(SETTLE - min(fresh))  # far better than leaving a new file for the next round
        waiting = {file for file in files if _quiet_for(file) < self.settle}
        haul.notes += [f"{file.name} waits, as it is still being written." for file in sorted(waiting)]
        return sorted(set(files) - waiting, key=lambda file: (file.stat().st_mtime_ns, file.name))

    def _take(self, store: Store, file: Path, haul: Haul) -> bool:
        """Load a file, set it aside or let it wait, and say whether it was loaded."""
        doubtful = _quiet_for(file) < DOUBT
        if doubtful and _ends_mid_line(file):
            haul.notes.append(f"{file.name} waits for a minute, as its last line may be unfinished.")
            return False
        try:
            self._load(store, file, haul)
        except (BusyError, StorageError):
            raise
        except Exception as error:  # one file must not block those behind it
            if _quiet_for(file) < DOUBT:
                haul.notes.append(f"{file.name} waits for a minute, as it cannot be read so far: {error}")
            else:
                haul.problems.append(f"{file.name} is rejected: {error}")
                _move(file, REJECTED, haul, str(error))
            return False
        return True

    def _load(self, store: Store, file: Path, haul: Haul) -> None:
        if self.weather:
            report = load_weather(store, file, **self.options)
            haul.series.update(report.series)
            haul.notes.append(f"{file.name}: {report}")
        else:
            haul.add(file.name, load(store, file, **self.options))


def _is_draft(file: Path) -> bool:
    return file.name.startswith(_DRAFT_STARTS) or file.name.lower().endswith(_DRAFT_ENDS)


def _state(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def _quiet_for(file: Path) -> float:
    # A share's clock may run ahead of ours.
    return abs(time.time() - file.stat().st_mtime)


def _ends_mid_line(file: Path) -> bool:
    if file.suffix.lower() not in _TEXT_ENDS:
        return False
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - 2, 0))
        return not stream.read().rstrip(b"\0").endswith((b"\n", b"\r"))


def _move(file: Path, folder: str, haul: Haul, reason: str = "") -> None:
    """Into a subfolder, under a name that no earlier file has."""
    target = file.parent / folder
    names = (f"{file.stem}.{number}{file.suffix}" if number else file.name for number in count())
    try:
        target.mkdir(exist_ok=True)
        name = next(name for name in names if not (target / name).exists())
        if reason:
            (target / f"{name}.reason.txt").write_text(f"{reason}\n", encoding="utf-8")
        file.rename(target / name)
    except OSError as error:
        haul.problems.append(f"{file.name} could not be moved to {target}: {error.strerror}.")
