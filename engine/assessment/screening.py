"""Tell a trial that is unlike its task from one that is merely done badly.

A poor performance still contains the task's signature movements, with more in between. So the
screen keeps short excerpts that recur across trainees, and asks how well a trial echoes them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.arrays import Bools, Floats
from engine.motion.channels import mean_orientation
from engine.motion.kinematics import Kinematics, kinematics, rotation_between
from engine.motion.measures import reach
from engine.motion.metrics import IDLE_MM_S
from engine.motion.recording import RATE_HZ, SIDES, Side
from engine.motion.trial import Trial

Cause = Literal["untracked", "still", "too large", "swapped", "short", "other task"]

_POINTS, _STRIDE = 11, 16  # an excerpt is 11 points, 16 samples apart: a little over 5 s
_SIGNALS = 7  # of each hand: position, rotation and jaws
_CANDIDATES_A_TRIAL, _EXCERPTS = 24, 100
_PACES = (1.0, 1.6, 2.5, 0.65)  # a slow trainee does the same movements, stretched

# A trial is unlike the task below this share of the usual echo, by the number of trainees seen:
# the fewer they are, the more of their echo is personal style.
_LEAST_ECHO = {1: 0.45, 2: 0.62, 3: 0.72}
_LEAST_ECHO_OF_MANY = 0.78
_HIGHEST_USUAL_ECHO = 0.8
_SWAP_GAIN = 1.15
_SCALE_LIMIT, _MOVING_MM = 10.0, 10.0
_SHORT_SHARE = 0.2


@dataclass(frozen=True)
class Unlike:
    """Why a trial is not scored."""

    cause: Cause
    text: str


@dataclass(frozen=True, eq=False)
class Screen:
    """What any performance of the task has in common."""

    excerpts: Floats  # (excerpts, 2 * _SIGNALS, _POINTS); 0 where a signal was not recorded
    sources: tuple[str, ...]  # the trial that each came from
    usual_echo: float
    least_echo: float
    reach_mm: dict[str, float]  # by hand
    moving_s: float


def learn_screen(trials: Sequence[Trial]) -> Screen:
    """Learn from trials of all levels. A few strays among them do no harm."""
    found, moving = [], []
    reaches: dict[str, list[float]] = {side: [] for side in SIDES}
    for trial in trials:
        hands = _tracked(kinematics(trial.recording))
        for side, hand in hands.items():
            reaches[side].append(_reach(hand))
        if hands:
            moving.append(_moving(hands).sum() / RATE_HZ)
            if len(excerpts := _excerpts(_signals(hands), 1.0)):
                found.append((trial, _evenly(excerpts, 600)))
    return Screen(
        *_signature(found),
        reach_mm={side: float(np.median(each)) for side, each in reaches.items() if each},
        moving_s=float(np.median(moving)) if moving else 0.0,
    )


def screen_trial(screen: Screen, key: str, hands: dict[Side, Kinematics]) -> Unlike | None:
    """Why the trial with this key and motion is unlike the task, or None if it is not."""
    lost = [side for side in hands if side not in _tracked(hands)]
    hands = _tracked(hands)
    if not hands:
        return Unlike("untracked", "No tool was tracked in this recording, so it is not scored.")
    if not hands.keys() & screen.reach_mm.keys():
        return Unlike(
            "untracked" if lost else "swapped",
            f"Only the {next(iter(hands))} tool was tracked, where this task's trials have only "
            "the other, so the trial is not scored; check which tool is which hand.",
        )
    # In a fragment, a hand has had no time to move.
    fragment = len(_moving(hands)) < _POINTS * _STRIDE
    first, second = (_short, _out_of_scale) if fragment else (_out_of_scale, _short)
    return first(screen, hands) or second(screen, hands) or _foreign(screen, key, hands)


def _out_of_scale(screen: Screen, hands: dict[Side, Kinematics]) -> Unlike | None:
    """A tool that should move and does not, or one that goes absurdly far."""
    sizes = {
        side: _reach(hand) / screen.reach_mm[side]
        for side, hand in hands.items()
        if screen.reach_mm.get(side, 0) > _MOVING_MM
    }
    odd = [side for side, size in sizes.items() if not 1 / _SCALE_LIMIT < size < _SCALE_LIMIT]
    if not odd:
        return None
    side = odd[0]
    still = sizes[side] < 1
    subject = f"The {side} tool {'never moves' if still else 'goes implausibly far'}"
    if still and len(odd) == 2 and max(sizes.values()) < 1:
        subject = "Neither tool ever moves"
    return Unlike(
        "still" if still else "too large",
        f"{subject} (a reach of {_reach(hands[side]):.0f} mm, where this task's trials reach about "
        f"{screen.reach_mm[side]:.0f} mm), so the trial is not scored; check the tracking and "
        "the file's units.",
    )


def _short(screen: Screen, hands: dict[Side, Kinematics]) -> Unlike | None:
    seconds = _moving(hands).sum() / RATE_HZ
    # One repetition of many is a fair trial, so only a mere fragment is turned away.
    if seconds >= min(_SHORT_SHARE * screen.moving_s, _POINTS * _STRIDE / RATE_HZ):
        return None
    return Unlike(
        "short",
        f"The tools move for only {seconds:.1f} s, where this task's trials take about "
        f"{screen.moving_s:.0f} s, so the trial is not scored; check that the recording is whole.",
    )


def _foreign(screen: Screen, key: str, hands: dict[Side, Kinematics]) -> Unlike | None:
    excerpts = screen.excerpts[np.array([source != key for source in screen.sources], dtype=bool)]
    signals = _signals(hands)
    shared = excerpts.any(axis=(0, 2)) & signals.any(axis=0)
    if not shared.any() or not len(_excerpts(signals, 1.0)):
        return None
    echo = _echo(excerpts, signals, shared)
    if echo >= screen.usual_echo:
        return None
    swapped = np.roll(signals, _SIGNALS, axis=1)
    if len(hands) == 2 and _echo(excerpts, swapped, shared) > max(
        _SWAP_GAIN * echo, screen.least_echo
    ):
        return Unlike(
            "swapped",
            "The left tool moves as the right one does in this task, and the right as the left, so "
            "the trial is not scored; check which tool is which hand.",
        )
    if echo < screen.least_echo:
        return Unlike(
            "other task",
            f"This recording lacks the movements that the task's trials share (a likeness of "
            f"{echo:.2f}, where theirs is about {screen.usual_echo:.2f}), so it is not scored; "
            "check that it is filed under the right task and is whole.",
        )
    return None


def _signature(found: list[tuple[Trial, Floats]]) -> tuple[Floats, tuple[str, ...], float, float]:
    """The excerpts that others echo best, their sources, and the usual and the least echo."""
    if len(found) < 2:
        return np.zeros((0, 2 * _SIGNALS, _POINTS)), (), 0.0, 0.0
    picks = [(trial, one) for trial, every in found for one in _evenly(every, _CANDIDATES_A_TRIAL)]
    candidates = np.array([excerpt for _, excerpt in picks])
    directions = _directions(candidates)
    echoes = np.array([(_directions(every) @ directions.T).max(axis=0) for _, every in found])
    trainees = len({trial.trainee for trial, _ in found})
    for row, (trial, _) in zip(echoes, found, strict=True):
        row[[s.trainee == trial.trainee if trainees > 1 else s is trial for s, _ in picks]] = np.nan
    best = np.argsort(-np.nanmedian(echoes, axis=0), kind="stable")
    kept = best[: min(_EXCERPTS, len(best) // 3 + 1)]
    heard = echoes[:, kept]
    by_trial = np.nanmean(heard[np.isfinite(heard).any(axis=1)], axis=1)
    usual = float(np.median(by_trial))
    share = _LEAST_ECHO.get(trainees, _LEAST_ECHO_OF_MANY)
    # Where performances differ widely by nature, the bar drops with their spread.
    spread = 1.4826 * float(np.median(np.abs(by_trial - usual)))
    least = min(share * min(usual, _HIGHEST_USUAL_ECHO), usual - 3 * spread)
    return candidates[kept], tuple(picks[at][0].key for at in kept), usual, least


def _echo(excerpts: Floats, signals: Floats, shared: Bools) -> float:
    """The mean over the excerpts of the best cosine with any stretch of the trial, at any pace."""
    wanted = _directions(excerpts[:, shared])
    best = np.zeros(len(wanted))
    for pace in _PACES:
        stretches = _directions(_excerpts(signals[:, shared], pace))
        best = np.maximum(best, (stretches @ wanted.T).max(axis=0, initial=0))
    return float(best.mean())


def _signals(hands: dict[Side, Kinematics]) -> Floats:
    """(samples in which a tool moves, 2 * _SIGNALS), free of the motion's place and size."""
    moving = _moving(hands)
    signals = np.full((moving.sum(), 2, _SIGNALS), np.nan)
    for side, hand in hands.items():
        block = signals[:, SIDES.index(side)]
        block[:, :3] = hand.position[moving]
        if hand.orientation is not None:
            neutral = mean_orientation(hand.orientation[moving])
            block[:, 3:6] = rotation_between(neutral, hand.orientation[moving])
        if hand.openness is not None:
            block[:, 6] = 3 * np.clip((hand.openness[moving] - 0.15) / 0.25, 0, 1)
    seen = np.isfinite(signals)
    signals = np.nan_to_num(signals - np.nansum(signals, axis=0) / np.maximum(seen.sum(axis=0), 1))
    for group in (slice(0, 3), slice(3, 6)):
        squares = (signals[:, :, group] ** 2).sum() / max(seen[:, :, group].sum(), 1)
        signals[:, :, group] /= np.sqrt(squares) or 1.0
    return signals.reshape(-1, 2 * _SIGNALS)


def _excerpts(signals: Floats, pace: float) -> Floats:
    points = signals[:: round(pace * _STRIDE / 2)]
    if len(points) < 2 * _POINTS - 1:
        return np.zeros((0, signals.shape[1], _POINTS))
    windows = sliding_window_view(points, 2 * _POINTS - 1, axis=0)[:, :, ::2]
    return windows - windows.mean(axis=2, keepdims=True)


def _directions(excerpts: Floats) -> Floats:
    flat = excerpts.reshape(len(excerpts), excerpts.shape[1] * _POINTS)
    return flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-9)


def _evenly(rows: Floats, most: int) -> Floats:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


def _tracked(hands: dict[Side, Kinematics]) -> dict[Side, Kinematics]:
    return {side: hand for side, hand in hands.items() if np.isfinite(hand.speed).sum() > 1}


def _moving(hands: dict[Side, Kinematics]) -> Bools:
    return np.logical_or.reduce([hand.speed > IDLE_MM_S for hand in hands.values()])


def _reach(hand: Kinematics) -> float:
    return reach(hand.position[np.isfinite(hand.speed)])
