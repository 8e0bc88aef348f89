"""Where to look at a recording from. Devices' frames differ, so the tools themselves must say."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.motion.recording import Recording

SMALLEST_RADIUS_MM = 15.0
# Tools point away from the surgeon and down at the work, by about this angle.
USUAL_DIP = np.radians(35)


def centre_of(recording: Recording) -> Floats:
    points = _tracked(recording)
    return np.percentile(points, [3, 97], axis=0).mean(axis=0) if len(points) else np.zeros(3)


def viewpoint(recording: Recording) -> dict[str, Any]:
    """The surgeon's right, away and up in the device's frame, and a radius that holds the work."""
    distances = np.linalg.norm(_tracked(recording) - centre_of(recording), axis=1)
    radius = np.percentile(distances, 97) if len(distances) else 0.0
    return {"axes": _axes(recording).tolist(), "radius": float(max(radius, SMALLEST_RADIUS_MM))}


def _tracked(recording: Recording) -> Floats:
    points = np.vstack([hand.position for hand in recording.hands.values()])
    return points[np.isfinite(points[:, 0])]


def _axes(recording: Recording) -> Floats:
    """Two tools converge on the work from either side. With less to go by, z is taken as up."""
    pointing = {
        side: _unit(np.nansum(_shaft(hand.orientation), axis=0))
        for side, hand in recording.hands.items()
        if hand.orientation is not None
    }
    if len(pointing) < 2 or not 0.1 < np.linalg.norm(pointing["left"] - pointing["right"]) < 1.95:
        return np.eye(3)
    right = _unit(pointing["left"] - pointing["right"])
    ahead = _unit(pointing["left"] + pointing["right"])
    away = np.cos(USUAL_DIP) * ahead + np.sin(USUAL_DIP) * np.cross(right, ahead)
    axes = np.array([right, away, np.cross(right, away)])
    return axes if np.linalg.det(axes) > 0.99 else np.eye(3)  # a tool that was never tracked


def _shaft(orientation: Floats) -> Floats:
    x, y, z, w = orientation.T
    return np.column_stack([2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)])


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1.0)
