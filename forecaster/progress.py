"""Progress bars, shown only on a terminal and only once the work has proved slow."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, disable=None, delay=0.5, leave=False)
