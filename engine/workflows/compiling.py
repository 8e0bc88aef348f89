"""Progress while numba compiles, which happens once and takes most of a first start."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from engine.progress import Progress


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[Progress]:
    """`progress`, also told of each piece of code that this thread compiles."""
    announcer = _Announcer(progress)
    with event.install_listener("numba:compile", announcer):
        yield announcer.report


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.thread = threading.current_thread()
        self.last = (0.0, "Starting")
        self.started = self.ended = 0

    def report(self, share: float, message: str) -> None:
        self.last = share, message
        self.progress(share, message)

    def on_start(self, _: event.Event) -> None:
        if threading.current_thread() is self.thread:
            self.started += 1
            message = f"Compiling for this computer, only this once: part {self.started}"
            self.progress(self.last[0], message)

    def on_end(self, _: event.Event) -> None:
        if threading.current_thread() is self.thread:
            self.ended += 1
            if self.ended == self.started:
                self.progress(*self.last)
