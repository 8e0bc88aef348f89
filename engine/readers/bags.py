"""ROS 1 and ROS 2 bags: every topic of poses, transforms or points, with a dVRK arm's jaw."""

import shutil
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from engine.arrays import Floats
from engine.errors import Refusal
from engine.readers import limits
from engine.readers.layouts import sides_by_name, usual_arms
from engine.readers.mapping import Answers, Source, Tool

POSES = ("PoseStamped", "TransformStamped", "Pose", "Transform", "Odometry")
POINTS = ("PointStamped", "Point")
_PARTS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")


def bag_source(path: Path, suffix: str) -> Source:
    tools = []
    with _opened(path, suffix) as bag:
        topics = {name: topic for name, topic in bag.topics.items() if topic.msgcount}
        jaws = [
            n for n, t in topics.items() if "jaw" in n and str(t.msgtype).endswith("JointState")
        ]
        # Where an arm is comes before where it was told to go.
        for name in sorted(topics, key=lambda name: (_is_command(name), len(name), name)):
            kind = str(topics[name].msgtype).rsplit("/", 1)[-1]
            if kind in POSES + POINTS:
                limits.check_rows(topics[name].msgcount, limits.ROWS)
                _, first = next(_messages(bag, name))
                time, *pose = (f"{name}:{part}" for part in _PARTS)
                arm = name.rsplit("/", 1)[0] + "/"
                jaw = [j for j in jaws if j.startswith(arm) and not _is_command(j)]
                tools.append(
                    Tool(
                        name,
                        tuple(pose[:3]),
                        tuple(pose[3:]) if kind in POSES else (),
                        f"{name}:{jaw[0]}" if jaw else None,
                        rotation="xyzw" if kind in POSES else None,
                        time=time,
                        frame=first.header.frame_id if hasattr(first, "header") else "",
                    )
                )
    if not tools:
        raise Refusal("The bag has no topic of poses; record one, such as /PSM1/measured_cp.")
    columns = [n for t in tools for n in (t.time, *t.position, *t.orientation, t.gripper) if n]
    measured = [tool for tool in tools if not _is_command(tool.name)] or tools
    return Source(
        "ROS bag",
        columns,
        tools,
        lambda numbers, texts: _read(path, suffix, numbers),
        lambda name: [],
        sides_by_name(measured).over(Answers(units="m", device="ROS")),
        usual_arms(measured),
        moving=len(measured),
    )


def _is_command(topic: str) -> bool:
    return any(word in topic for word in ("setpoint", "desired", "servo", "move_", "goal"))


@contextmanager
def _opened(path: Path, suffix: str) -> Iterator[AnyReader]:
    with tempfile.TemporaryDirectory(dir=None if path.suffix == suffix else path.parent) as folder:
        if path.suffix != suffix:  # rosbags goes by the extension, which a kept file lacks
            link = Path(folder) / f"bag{suffix}"
            try:
                link.hardlink_to(path)
            except OSError:  # a memory stick has no links
                shutil.copyfile(path, link)
            path = link
        try:
            with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as bag:
                yield bag
        except Refusal:
            raise
        except Exception as error:  # rosbags lets through whatever its parsers raise on damage
            raise Refusal(
                "The bag is damaged or was not closed; repair it with `rosbag reindex` or "
                "`ros2 bag reindex`, or copy it again."
            ) from error


def _messages(bag: AnyReader, topic: str) -> Iterator[tuple[float, Any]]:
    for connection, received, data in bag.messages(bag.topics[topic].connections):
        yield received * 1e-9, bag.deserialize(data, connection.msgtype)


def _read(path: Path, suffix: str, columns: Sequence[str]) -> dict[str, Floats]:
    values: dict[str, Floats] = {}
    with _opened(path, suffix) as bag:
        for topic in dict.fromkeys(name.split(":")[0] for name in columns):
            times, poses = _series(bag, topic, _pose, 7)
            values |= zip((f"{topic}:{part}" for part in _PARTS), (times, *poses.T), strict=True)
        for name in set(columns) - values.keys():
            topic, jaw = name.split(":")
            times, angles = _series(bag, jaw, lambda state: [*state.position, np.nan][:1], 1)
            order = np.argsort(times)
            values[name] = np.interp(values[f"{topic}:time"], times[order], angles[order, 0])
    return values


def _series(bag: AnyReader, topic: str, numbers: Any, width: int) -> tuple[Floats, Floats]:
    flat = array("d")
    for received, message in _messages(bag, topic):
        stamp = message.header.stamp if hasattr(message, "header") else None
        flat.extend([received, stamp.sec + stamp.nanosec * 1e-9 if stamp else 0, *numbers(message)])
    rows = np.array(flat).reshape(-1, width + 2)
    # The sender's stamps have less jitter, where it sets them.
    stamped = (np.diff(rows[:, 1]) != 0).sum() > len(rows) / 2
    return rows[:, int(stamped)], rows[:, 2:]


def _pose(message: Any) -> tuple[float, ...]:
    while inner := getattr(message, "pose", None) or getattr(message, "transform", None):
        message = inner
    point = next(
        (getattr(message, n) for n in ("position", "translation", "point") if hasattr(message, n)),
        message,
    )
    turn = getattr(message, "orientation", None) or getattr(message, "rotation", None)
    return (point.x, point.y, point.z, *((turn.x, turn.y, turn.z, turn.w) if turn else (0,) * 4))
