"""All that is known of one trial when its moments are chosen, and how a moment is filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.assessment import sentences
from engine.assessment.coding_result import Coding
from engine.assessment.deviation import Comparison
from engine.assessment.reference_model import Reference
from engine.assessment.result import Evidence, Moment
from engine.assessment.survey import (
    FEATURES,
    Row,
    Survey,
    channel_distances,
    feature_hand,
    feature_kind,
)
from engine.motion.channels import is_rotation
from engine.motion.metrics import Meter
from engine.motion.trial import Structure

_ABOUT_THE_WRIST = ("turn", "rotation", "posture")


@dataclass(frozen=True, eq=False)
class Case:
    """A trial, measured, coded and compared. Rows are given by their place in the survey."""

    structure: Structure
    meter: Meter
    coding: Coding
    comparison: Comparison
    reference: Reference
    others: Sequence[Survey]  # the reference trials that it is judged against
    task: str
    nouns: tuple[str, str]  # "stitch", "stitches"

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.comparison.survey.rows

    @property
    def parts(self) -> list[int]:
        """The rows that are short enough to replay."""
        return [at for at, row in enumerate(self.rows) if row.scope in ("gesture", "stretch")]

    def evidence(self, at: int, column: int) -> Evidence:
        row, metric = self.rows[at], FEATURES[column]
        value = self.comparison.survey.values[at, column]
        figures = np.array([value, *self.comparison.bounds[at, :, column]])
        if feature_kind(metric) == "posture":
            figures /= max(figures[2], 1.0)
        value, low, typical, high = figures.tolist()
        unit = sentences.unit_of(metric)
        return Evidence(row.start_s, row.end_s, metric, value, low, typical, high, unit)

    def moment(
        self,
        at: int,
        topic: str,
        words: str,
        deviation: float,
        evidence: Sequence[Evidence],
        *,
        told_as: Row | None = None,
        strength: bool = False,
    ) -> Moment:
        """A moment over a row, whose sentence names the place of `told_as` if that is given."""
        row = self.rows[at]
        told = told_as or row
        turn = sum((r.kind, r.repetition) == (told.kind, row.repetition) for r in self.rows[:at])
        number = 0 if row.repetition is None else row.repetition + 1
        return Moment(
            row.start_s,
            row.end_s,
            key=f"{'strength' if strength else 'moment'}/{number}/{told.kind}/{turn + 1}",
            text=f"{sentences.place(told, self.structure, self.task, self.nouns)}: {words}",
            topic=topic,
            deviation=float(deviation),
            repetition=row.repetition,
            gesture=told.name if told.scope == "gesture" else None,
            hand=feature_hand(evidence[0].metric),
            channel=self._channel(at, evidence[0].metric, strength),
            evidence=tuple(evidence),
        )

    @cached_property
    def _distances(self) -> Floats:
        return channel_distances(self.rows, self.coding)

    def _channel(self, at: int, metric: str, strength: bool) -> str | None:
        """Of the channels that the metric speaks of, the one furthest from the reference.

        For a strength it is the one that moves most. Only repetitions have atoms.
        """
        hand, wrist = feature_hand(metric), feature_kind(metric) in _ABOUT_THE_WRIST
        ranked = []
        for name, distance in zip(self.coding.channels, self._distances[at], strict=True):
            channel = self.reference.channels[name]
            fits = hand is None or (name.startswith(hand) and is_rotation(name) == wrist)
            if fits and np.isfinite(distance):
                # Millimetres and degrees compare only as shares of their channels' spans.
                away = distance if hand else distance / channel.scale
                ranked.append((not channel.still, channel.scale if strength else away, name))
        return max(ranked)[2] if ranked else None
