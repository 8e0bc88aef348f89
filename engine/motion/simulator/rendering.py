"""Turn a performance into a recording, with the sway and tremor of a living hand."""

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Floats
from engine.motion.recording import SIDES, Hand, Side
from engine.motion.simulator.people import Form, Person
from engine.motion.simulator.performance import SPREAD, Performance
from engine.motion.simulator.strokes import JAW, PLACE, WRIST, Stroke, trace

# Each instrument comes in from its own side and points down at the site.
SHAFTS = {
    "left": Rotation.from_euler("ZY", [35, 20], degrees=True),
    "right": Rotation.from_euler("ZY", [145, 20], degrees=True),
}
# Wrist poses are written about x; a recorded tool points along its own z, as on a da Vinci.
ALONG_Z = Rotation.from_euler("Y", 90, degrees=True)
JAW_OPEN_DEGREES = 55.0


def render_hands(
    performance: Performance,
    rest: dict[Side, Floats],
    person: Person,
    form: Form,
    times: Floats,
    random: np.random.Generator,
) -> dict[Side, Hand]:
    """The same motion whatever the times: nothing is drawn per sample."""
    unsteadiness = 1 - form.steadiness
    duration_s = performance.duration_s

    def wander(every_s: float) -> Floats:
        return _wander(times, duration_s, every_s, person.sway, random)

    drift = wander(2.5) * (0.5 + 0.5 * unsteadiness)
    fidget = wander(0.3) * (0.15 + 0.35 * unsteadiness)
    tremor = wander(0.7) * np.sin(2 * np.pi * person.tremor_hz * times)[:, None]
    tremor *= 0.03 + 0.1 * unsteadiness
    hands = {}
    for at, side in enumerate(SIDES):
        own = slice(6 * at, 6 * at + 6)
        strokes = [stroke for stroke in performance.strokes if stroke.hand == side]
        poses = rest[side] + trace(strokes, times)
        # A hand at rest is nearly still; unsteadiness shows once it moves.
        effort = _effort(strokes, times)
        involuntary = drift[:, own] + effort * (fidget[:, own] + tremor[:, own])
        poses[:, :JAW] += person.posture[at] + involuntary * SPREAD[:JAW]
        twist = Rotation.from_rotvec(poses[:, WRIST] * [1, 0, 0], degrees=True)
        bend = Rotation.from_rotvec(poses[:, WRIST] * [0, 1, 1], degrees=True)
        jaw = np.clip(poses[:, JAW], 0, 1)
        jaw += (0.01 + 0.06 * jaw) * involuntary[:, -1]  # a closed jaw is the steadier
        hands[side] = Hand(
            np.ascontiguousarray(poses[:, PLACE]),
            (SHAFTS[side] * bend * twist * ALONG_Z).as_quat(),
            jaw * JAW_OPEN_DEGREES * random.uniform(0.85, 1.15),
        )
    return hands


def _effort(strokes: list[Stroke], times: Floats) -> Floats:
    """From a quarter at rest to nearly two at speed, read off a clock that ignores the rate."""
    clock = np.arange(0, times[-1] + 1, 0.2)
    velocity = np.gradient(trace(strokes, clock)[:, PLACE], clock, axis=0)
    speed = np.interp(times, clock, np.linalg.norm(velocity, axis=1))
    return 0.25 + 1.5 * np.tanh(speed / 15)[:, None]


def _wander(
    times: Floats, duration_s: float, every_s: float, mixing: Floats, random: np.random.Generator
) -> Floats:
    """Smooth noise: a quadratic B-spline over random knots, `every_s` apart."""
    knots = random.normal(size=(int(duration_s / every_s) + 4, len(mixing))) @ mixing
    share, whole = np.modf(times / every_s)
    at, share = whole.astype(int), share[:, None]
    before, after = (1 - share) ** 2 / 2, share**2 / 2
    return before * knots[at] + (1 - before - after) * knots[at + 1] + after * knots[at + 2]
