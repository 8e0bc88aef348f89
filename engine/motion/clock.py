"""Mending a recording's time stamps."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import Refusal
from engine.wording import counted

# A few rows this far from all the others were left over from before or after the recording.
STALE_ROWS = 5
STALE_AFTER_S = 1.0
# More rows than this out of order is a clock that was reset, not jitter.
MOST_BACKWARD_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Clock:
    rows: Ints  # the rows that keep a place in time
    times: Floats  # theirs, strictly increasing, on the file's own clock
    repairs: tuple[str, ...]


def mend_clock(stamps: Floats) -> Clock:
    """Drop the rows whose stamps are missing, repeated, backward or stale."""
    repairs = []
    rows = np.flatnonzero(np.isfinite(stamps))
    if missing := len(stamps) - len(rows):
        repairs.append(f"Dropped {counted(missing, 'row')} with no time.")
    times = stamps[rows]
    steps = np.diff(times)
    if not steps.any():
        raise Refusal("It has fewer than two moments in time; export the whole recording.")
    if (steps <= 0).all():
        rows, times, steps = rows[::-1], times[::-1], -steps[::-1]
        repairs.append("The rows ran from newest to oldest, and were turned round.")
    if (steps == 0).mean() > 0.4:
        times = _spread(times)
        repairs.append("Rows that shared a time stamp were spread evenly up to the next stamp.")
    if (np.diff(times) <= 0).any():
        rising = _longest_rise(times)
        dropped = len(times) - len(rising)
        if dropped - (steps == 0).sum() > max(STALE_ROWS, MOST_BACKWARD_SHARE * len(times)):
            raise Refusal(
                f"Its clock runs backward at sample {rows[steps.argmin() + 1] + 1:,}; if it holds "
                "several recordings, save each in a file of its own."
            )
        rows, times = rows[rising], times[rising]
        repairs.append(f"Dropped {counted(dropped, 'row')} whose time repeated or ran backward.")
    fresh = _fresh(times)
    if fresh.start:
        repairs.append(f"Dropped {counted(fresh.start, 'stale row')} from before the start.")
    if late := len(times) - fresh.stop:
        repairs.append(f"Dropped {counted(late, 'stray row')} from after the end.")
    return Clock(rows[fresh], times[fresh], tuple(repairs))


def _spread(times: Floats) -> Floats:
    """Times for a clock that ticks more slowly than the rows come."""
    firsts = np.flatnonzero(np.diff(times, prepend=np.nan) != 0)
    sizes = np.diff(firsts, append=len(times))
    tick = np.median(np.diff(times[firsts]))
    places = np.arange(len(times)) - np.repeat(firsts, sizes)
    # The first and last ticks are seldom full, so their rows keep the usual pace.
    pace = np.maximum(sizes, np.median(sizes))
    places[: sizes[0]] += int(pace[0] - sizes[0])
    return times + tick * places / np.repeat(pace, sizes)


def _longest_rise(times: Floats) -> Ints:
    """The most rows that are in order, so that one stamp far ahead costs only its own row."""
    ends: list[float] = []
    depths = np.empty(len(times), np.int64)
    # From the end, so that the first of two equal stamps is the one kept.
    for row, time in zip(range(len(times) - 1, -1, -1), (-times[::-1]).tolist(), strict=True):
        depths[row] = depth = bisect_left(ends, time)
        ends[depth : depth + 1] = [time]
    kept, wanted = [], len(ends) - 1
    for row, depth in enumerate(depths.tolist()):
        if depth == wanted:
            kept.append(row)
            wanted -= 1
    return np.array(kept)


def _fresh(times: Floats) -> slice:
    if len(times) < 4 * STALE_ROWS:
        return slice(0, len(times))
    steps = np.diff(times)
    breaks = np.flatnonzero(steps > max(STALE_AFTER_S, 10 * np.median(steps))) + 1
    return slice(
        int(breaks[breaks <= STALE_ROWS].max(initial=0)),
        int(breaks[breaks >= len(times) - STALE_ROWS].min(initial=len(times))),
    )
