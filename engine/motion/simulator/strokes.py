"""Motion as a sum of overlapping minimum-jerk strokes, the usual model of human reaching."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import Side

# A pose is a place in millimetres, the wrist's twist, bend and swing in degrees, and the jaw.
PLACE, WRIST, JAW, POSE_SIZE = slice(0, 3), slice(3, 6), 6, 7


@dataclass(frozen=True, eq=False, slots=True)
class Stroke:
    hand: Side
    start_s: float
    end_s: float
    change: Floats  # of the pose


def pose_change(
    place: Floats | float = 0.0, wrist: Floats | float = 0.0, jaw: float = 0.0
) -> Floats:
    change = np.empty(POSE_SIZE)
    change[PLACE], change[WRIST], change[JAW] = place, wrist, jaw
    return change


def there_and_back(hand: Side, start_s: float, end_s: float, change: Floats) -> list[Stroke]:
    middle_s = (start_s + end_s) / 2
    return [Stroke(hand, start_s, middle_s, change), Stroke(hand, middle_s, end_s, -change)]


def minimum_jerk(share: Floats) -> Floats:
    """How much of a stroke's way is covered after a share of its time."""
    return share * share * share * (10 + share * (6 * share - 15))


def trace(strokes: Sequence[Stroke], times: Floats) -> Floats:
    """The change of pose that the strokes have made by each of the times."""
    spans = np.array([(stroke.start_s, stroke.end_s) for stroke in strokes])
    changes = np.array([stroke.change for stroke in strokes])
    first, last = np.searchsorted(times, spans).T
    finished = np.zeros((len(times) + 1, POSE_SIZE))
    np.add.at(finished, last, changes)
    poses = finished[:-1].cumsum(axis=0)
    # One entry for each pair of a stroke and a sample at which it is under way.
    counts = last - first
    stroke = np.repeat(np.arange(len(spans)), counts)
    sample = np.arange(counts.sum()) + np.repeat(last - counts.cumsum(), counts)
    done = minimum_jerk((times[sample] - spans[stroke, 0]) / np.diff(spans)[stroke, 0])
    for column in range(POSE_SIZE):
        poses[:, column] += np.bincount(sample, done * changes[stroke, column], len(times))
    return poses
