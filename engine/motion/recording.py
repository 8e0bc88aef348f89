"""The one type that every file format becomes."""

from dataclasses import dataclass
from typing import Literal

from engine.arrays import Floats

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

# Every recording is resampled to this rate before analysis, so figures do not depend on the device.
RATE_HZ = 30.0


@dataclass(frozen=True, eq=False)
class Hand:
    """One tool's motion. A lost sample is NaN in every array."""

    position: Floats  # (n, 3), millimetres
    orientation: Floats | None = None  # (n, 4), unit quaternions, xyzw
    gripper: Floats | None = None  # (n,), the device's own unit; larger is more open


@dataclass(frozen=True, eq=False)
class Recording:
    """One or two hands on a shared clock.

    A reader's recording has the file's own times. A cleaned one, which is all that analysis
    sees, has sample i at i / RATE_HZ, and NaN only in gaps too long to bridge.
    """

    times: Floats  # (n,), seconds from the first sample
    hands: dict[Side, Hand]
    device: str = ""  # the source and its coordinate frame; only like is compared with like
    repairs: tuple[str, ...] = ()  # one sentence for each thing that was mended or left out

    @property
    def duration_s(self) -> float:
        return float(self.times[-1])


def samples(start_s: float, end_s: float) -> slice:
    """The samples of a cleaned recording from `start_s` up to, but without, `end_s`."""
    return slice(round(start_s * RATE_HZ), round(end_s * RATE_HZ))
