"""Results kept in memory, each under a stamp of what it was made from."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")

MOST_RESULTS = 512


class Memory:
    """A name holds one result: a new stamp replaces the old one, so none piles up."""

    def __init__(self) -> None:
        self._slots: LRUCache[Hashable, _Slot] = LRUCache(MOST_RESULTS)
        self._lock = threading.Lock()

    def recall(self, name: Hashable, stamp: Any, compute: Callable[[], T]) -> T:
        with self._lock:
            slot = self._slots.setdefault(name, _Slot())
        # Those who ask meanwhile wait for the one computation.
        with slot.lock:
            if slot.stamp != stamp:
                slot.value = compute()
                slot.stamp = stamp
            return slot.value

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.stamp: Any = object()
        self.value: Any = None
