"""One trial from several files: a file for each hand, and the parts of a split ROS 2 bag."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from engine.errors import Refusal
from engine.motion.recording import Hand, Recording
from engine.readers.names import bag_part
from engine.readers.recordings import Reading

# The recorder goes straight on in the next file, whereas nobody starts a new trial this fast.
LONGEST_SEAM_S = 1.0

Piece = tuple[str, Reading]  # a file's name, and what it holds


def are_parts(
    name: str, span: Sequence[float], other_name: str, other_span: Sequence[float]
) -> bool:
    """Whether two files are numbered as parts of one bag, and their times bear that out."""
    part, other = bag_part(name), bag_part(other_name)
    if not (part and other and part[0] == other[0] and part[1] != other[1]):
        return False
    first, second = (span, other_span) if part[1] < other[1] else (other_span, span)
    between = abs(part[1] - other[1]) - 1  # parts that are yet to come
    room = 2 * between * max(first[1] - first[0], second[1] - second[0])
    return -LONGEST_SEAM_S < second[0] - first[1] < LONGEST_SEAM_S + room


def joined(pieces: Sequence[Piece]) -> Reading:
    bags: dict[str, list[Reading]] = defaultdict(list)
    for name, reading in pieces:
        bags[(bag_part(name) or [name])[0]].append(reading)
    return reduce(_beside, map(_in_turn, bags.values()))


def _beside(one: Reading, other: Reading) -> Reading:
    (start, end), (other_start, other_end) = one.span(), other.span()
    overlap = min(end, other_end) - max(start, other_start)
    if overlap < 0.5 * min(end - start, other_end - other_start):
        raise Refusal(
            "Its times hardly overlap those of the other hand's file, so the two cannot be "
            "one trial; rename it, or export both on one clock."
        )
    note = "The hands came in two files, and were joined by their times."
    return _noting(note, *one.parts, *other.parts)


def _in_turn(readings: list[Reading]) -> Reading:
    if len(readings) == 1:
        return readings[0]
    by_hands: dict[tuple, list[Recording]] = defaultdict(list)
    for reading in sorted(readings, key=Reading.span):
        for part in reading.parts:
            by_hands[tuple(part.hands)].append(part)
    note = f"The bag came in {len(readings)} parts, which were joined by their times."
    return _noting(note, *map(_end_to_end, by_hands.values()))


def _end_to_end(parts: list[Recording]) -> Recording:
    hands = {}
    for side in parts[0].hands:
        signals = zip(*(vars(part.hands[side]).values() for part in parts), strict=True)
        whole: list = [
            None if any(each is None for each in signal) else np.concatenate(signal)
            for signal in signals
        ]
        hands[side] = Hand(*whole)
    repairs = tuple(repair for part in parts for repair in part.repairs)
    return Recording(np.concatenate([p.times for p in parts]), hands, parts[0].device, repairs)


def _noting(note: str, *parts: Recording) -> Reading:
    return Reading((*parts[:-1], replace(parts[-1], repairs=(*parts[-1].repairs, note))))
