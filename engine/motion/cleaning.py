"""From a file's own samples to the even, mended recording that analysis sees."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.errors import Refusal
from engine.motion import glitches
from engine.motion.clock import mend_clock
from engine.motion.glitches import finite_rows, only
from engine.motion.kinematics import runs
from engine.motion.recording import RATE_HZ, SIDES, Hand, Recording
from engine.wording import counted

# A deliberate movement lasts longer than this, so a bridge cannot hide one.
LONGEST_BRIDGE_S = 0.25
LONGEST_RECORDING_S = 6 * 3600
LEAST_RATE_HZ = 2.0
LEAST_SPIKE_MM = 2.0
LEAST_SPIKE_TURN = 0.13  # between unit quaternions: about 15 degrees
# Orientation or gripper that is missing for longer is left out, so as not to cost the positions.
MOST_MISSING_SHARE = 0.1
LISTED_GAPS = 5
_ROUNDING_S = 1e-4


def clean(recording: Recording) -> Recording:
    """Mend what can be mended, resample to RATE_HZ, and say in `repairs` what was done."""
    return clean_together([recording])


def clean_together(parts: Sequence[Recording]) -> Recording:
    """Clean hands that were sampled apart, whose times count from the same instant."""
    clocks = [mend_clock(part.times) for part in parts]
    start = min(clock.times[0] for clock in clocks)
    duration = max(clock.times[-1] for clock in clocks) - start
    _check_span(duration, max(float(np.median(np.diff(clock.times))) for clock in clocks))
    grid = np.arange(int((duration + _ROUNDING_S) * RATE_HZ) + 1) / RATE_HZ
    hands, repairs = {}, []
    for part, clock in zip(parts, clocks, strict=True):
        repairs += [*part.repairs, *clock.repairs]
        for side, hand in part.hands.items():
            mender = _Mender(clock.times - start, grid)
            if mended := mender.mend(hand, clock.rows):
                hands[side] = mended
            repairs += [f"{side.capitalize()} hand: {note}." for note in mender.notes]
    if not hands:
        raise Refusal("No tool is tracked in it; check the tracker and the export.")
    ordered = {side: hands[side] for side in SIDES if side in hands}
    return Recording(grid, ordered, parts[0].device, tuple(dict.fromkeys(repairs)))


def _check_span(duration: float, step: float) -> None:
    if duration > LONGEST_RECORDING_S:
        problem = f"It lasts {duration / 3600:,.1f} hours, over the limit of 6"
    elif step > 1 / LEAST_RATE_HZ + _ROUNDING_S:
        problem = f"Its samples are {step:.3g} s apart, too far to follow a hand"
    elif duration + _ROUNDING_S < 1 / RATE_HZ:
        problem = f"It lasts only {duration:.2g} s"
    else:
        return
    raise Refusal(f"{problem}; check its rate or the unit of its times.")


class _Mender:
    """Mends one hand, and notes each repair."""

    def __init__(self, times: Floats, grid: Floats) -> None:
        self.times, self.grid = times, grid
        self.step = float(np.median(np.diff(times)))
        self.longest_step = max(LONGEST_BRIDGE_S + self.step, 2.5 * self.step) + _ROUNDING_S
        self.notes: list[str] = []

    def mend(self, hand: Hand, rows: Ints) -> Hand | None:
        position = hand.position.take(rows, axis=0)
        tracked = self._sound_positions(position)
        if len(tracked) < 2:
            self.notes = ["never tracked, so it is left out"]
            return None
        self._note_bridges(tracked)
        lost = self._in_long_gap(tracked)
        signals = {"position": self._resample(tracked, only(position, tracked))}
        for name, sound in (("orientation", self._sound_turns), ("gripper", self._sound_grips)):
            if (values := getattr(hand, name)) is None:
                continue
            kept, values = sound(tracked, values.take(rows[tracked], axis=0))
            missing = np.zeros_like(lost)
            if len(kept) < len(tracked):
                missing = self._in_long_gap(kept) & ~lost if len(kept) > 1 else ~lost
            if missing.sum() > MOST_MISSING_SHARE * (~lost).sum():
                self.notes.append(f"the {name} is missing too often, so it is left out")
                continue
            if bad := len(tracked) - len(kept):
                self.notes.append(f"dropped {counted(bad, f'impossible or missing {name} value')}")
            signals[name] = self._resample(kept, values)
            lost |= missing
        if (~lost).sum() < 2:
            self.notes = ["tracked too briefly, so it is left out"]
            return None
        if "orientation" in signals:
            signals["orientation"] /= glitches.lengths(signals["orientation"])[:, None]
        if "gripper" in signals:
            signals["gripper"] = signals["gripper"].ravel()
        for values in signals.values():
            values[lost] = np.nan
        self._note_gaps(lost)
        return Hand(**signals)

    def _sound_positions(self, position: Floats) -> Ints:
        rows = finite_rows(position)
        if len(rows) < 2:
            return rows
        if stale := glitches.stale_start(only(position, rows)):
            self.notes.append(f"dropped {counted(stale, 'stale sample')} at the start")
        near = rows[stale:][~glitches.out_of_reach(only(position, rows[stale:]))]
        sound = near[~glitches.spikes(only(position, near), LEAST_SPIKE_MM)]
        if removed := len(rows) - stale - len(sound):
            first = self.times[np.setdiff1d(rows[stale:], sound)[0]]
            self.notes.append(f"removed {counted(removed, 'spike')}, from {first:.1f} s")
        frozen = glitches.frozen(only(position, sound), self.times[sound], LONGEST_BRIDGE_S)
        if frozen.any():
            self.notes.append(f"dropped {counted(int(frozen.sum()), 'frozen sample')}")
        return sound[~frozen]

    def _sound_turns(self, rows: Ints, quaternions: Floats) -> tuple[Ints, Floats]:
        size = glitches.lengths(quaternions)
        unit = np.flatnonzero(np.abs(size - 1) < 0.1)
        rows, quaternions = rows[unit], only(quaternions, unit) / size[unit, None]
        quaternions, flips = without_flips(quaternions)
        if flips:
            self.notes.append(f"undid {counted(flips, 'quaternion sign flip')}")
        sound = ~glitches.spikes(quaternions, LEAST_SPIKE_TURN)
        if sound.all():
            return rows, quaternions
        return rows[sound], without_flips(quaternions[sound])[0]

    def _sound_grips(self, rows: Ints, gripper: Floats) -> tuple[Ints, Floats]:
        sound = np.abs(gripper) < glitches.ASTRONOMICAL
        sound &= ~np.isin(np.abs(gripper), glitches.SENTINELS[1:])
        rows, values = rows[sound], gripper[sound, None]
        if not len(rows):
            return rows, values
        # Its unit is the device's own, so a spike is a leap of more than its whole travel.
        low, high = np.percentile(values, [2, 98])
        sound = ~glitches.spikes(values, 1.5 * (high - low) or np.inf)
        return rows[sound], values[sound]

    def _in_long_gap(self, rows: Ints) -> Bools:
        """The grid's samples that lie too far from these rows to be bridged."""
        known = np.concatenate([[-self.step], self.times[rows], [self.grid[-1] + self.step]])
        if np.diff(known).max() <= self.longest_step:
            return np.zeros(len(self.grid), bool)
        after = np.searchsorted(known, self.grid - _ROUNDING_S)
        after = after.clip(1, len(known) - 1)
        on_sample = known[after] - self.grid < _ROUNDING_S
        return (known[after] - known[after - 1] > self.longest_step) & ~on_sample

    def _resample(self, rows: Ints, values: Floats) -> Floats:
        times = self.times[rows]
        if len(times) == len(self.grid) and np.abs(times - self.grid).max() < _ROUNDING_S:
            return values.copy()
        per_sample = 1 / (self.step * RATE_HZ)
        if per_sample < 0.9 and len(times) > 2:
            return _curve(times, values, self.grid.clip(times[0], times[-1]))
        times, values = self._bridged(times, values)
        # Averaging over each new sample's span keeps a fast device's noise from folding down.
        count = min(max(1, round(per_sample)), 16)
        offsets = ((np.arange(count) + 0.5) / count - 0.5) / RATE_HZ
        long = np.flatnonzero(np.diff(times) > self.longest_step)
        ends = np.sort(np.concatenate([times[[0, -1]], times[long], times[long + 1]]))
        after = np.searchsorted(ends, self.grid).clip(1, len(ends) - 1)
        room = np.minimum(self.grid - ends[after - 1], ends[after] - self.grid)
        at = self.grid[:, None] + offsets * (2 * RATE_HZ * room).clip(0, 1)[:, None]
        return np.column_stack([np.interp(at, times, column).mean(axis=1) for column in values.T])

    def _bridged(self, times: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The samples, with more at the device's own pace across each short gap."""
        steps = np.diff(times)
        gaps = np.flatnonzero((steps > 1.9 * self.step) & (steps <= self.longest_step))
        gaps = gaps[steps[gaps] > 1 / RATE_HZ]
        if not len(gaps) or len(times) < 3:
            return times, values
        around = np.unique((gaps[:, None] + np.arange(-2, 4)).clip(0, len(times) - 1))
        counts = (steps[gaps] / max(self.step, 0.25 / RATE_HZ)).round().astype(int) - 1
        before = np.repeat(gaps, counts)
        nth = np.arange(len(before)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
        at = times[before] + steps[before] * nth / np.repeat(counts + 1, counts)
        added = _curve(times[around], values[around], at)
        return np.insert(times, before + 1, at), np.insert(values, before + 1, added, axis=0)

    def _note_bridges(self, rows: Ints) -> None:
        steps = np.diff(self.times[rows], prepend=-self.step, append=self.times[-1] + self.step)
        skipped = np.diff(rows, prepend=-1, append=len(self.times)) > 1
        paused = steps > max(2.5 * self.step, 1.5 / RATE_HZ)
        if count := int(((skipped | paused) & (steps <= self.longest_step)).sum()):
            self.notes.append(f"bridged {counted(count, 'short gap')}")

    def _note_gaps(self, lost: Bools) -> None:
        gaps = runs(lost) / RATE_HZ
        if len(gaps):
            listed = ", ".join(f"{start:.1f}–{end:.1f} s" for start, end in gaps[:LISTED_GAPS])
            self.notes.append(
                f"not tracked for {lost.sum() / RATE_HZ:.1f} s in {counted(len(gaps), 'long gap')} "
                f"({listed}{', …' if len(gaps) > LISTED_GAPS else ''}), which no figure counts"
            )


def _curve(times: Floats, values: Floats, at: Floats) -> Floats:
    """Straight lines between distant samples would add corners, which count as jerk."""
    from scipy.interpolate import Akima1DInterpolator

    return np.ascontiguousarray(Akima1DInterpolator(times, values, method="makima")(at))


def without_flips(quaternions: Floats) -> tuple[Floats, int]:
    """The same rotations with no change of sign between neighbours, and how many there were."""
    known = only(quaternions, rows := finite_rows(quaternions))
    flipped = np.einsum("ij,ij->i", known[1:], known[:-1]) < 0
    if not flipped.any():
        return quaternions, 0
    signs = np.ones(len(quaternions))
    signs[rows[1:]] = np.where(np.cumsum(flipped) % 2, -1, 1)
    return quaternions * signs[:, None], int(flipped.sum())
