"""Things that a process keeps between calls, for as long as it refers to their warehouse."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from forecaster.storage.store import Store

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    """Beyond `most_rows` for a warehouse, the items that were put back longest ago are dropped."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows, self._lock = most_rows, threading.Lock()
        self._items: WeakKeyDictionary[Store, dict[Hashable, tuple[Item, int]]] = WeakKeyDictionary()

    def has(self, store: Store, key: Hashable) -> bool:
        return key in self._items.get(store, {})

    def take(self, store: Store, key: Hashable) -> Item | None:
        with self._lock:
            found = self._items.get(store, {}).pop(key, None)
        return found[0] if found else None

    def put(self, store: Store, key: Hashable, item: Item, rows: int) -> None:
        with self._lock:
            items = self._items.setdefault(store, {})
            while items and rows + sum(size for _, size in items.values()) > self._most_rows:
                del items[next(iter(items))]
            items[key] = item, rows
