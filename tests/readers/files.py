"""One known motion, written in each layout."""

import datetime as dt
import io
import tempfile
import zipfile

import numpy as np
from scipy.spatial.transform import Rotation

from engine.readers.formats import open_file
from engine.readers.mapping import Answers, Unanswered
from engine.readers.recordings import read_source
from engine.readers.settling import settle
from engine.workflows.spreadsheets import write_workbook

EPOCH_S = 1_700_000_000
AXES, PARTS = "xyz", "xyzw"

ARMS = {"left": "PSM2", "right": "PSM1"}
ROSTER = "trial,trainee,task,level,date,GEARS\none,Ann Lee,Pegs,E,2024-03-14,25\n"


def motion(side, t, seed=0):
    """Position in mm, rotation and gripper. The hands move at different paces."""
    a = (1.3 if side == "left" else 2.1) * t + seed
    position = np.column_stack(
        [30 * np.sin(a) + 50, 20 * np.cos(2 * a) - 70, 5 * np.sin(a / 2) + 110]
    )
    angles = np.column_stack([0.9 * np.sin(a), 0.5 * np.cos(a), 0.4 + 0.3 * np.sin(2 * a)])
    return position, Rotation.from_euler("xyz", angles), np.cos(a)


def assert_is_motion(recording, sides=("left", "right"), orientation=True, seed=0):
    assert tuple(recording.hands) == tuple(sides)
    for side in sides:
        position, rotation, gripper = motion(side, recording.times, seed)
        hand = recording.hands[side]
        np.testing.assert_allclose(hand.position, position, atol=0.1)
        if orientation:
            assert (Rotation.from_quat(hand.orientation).inv() * rotation).magnitude().max() < 0.01
        if hand.gripper is not None:
            np.testing.assert_allclose(hand.gripper, gripper, atol=0.01)


def table(columns, separator=",", header=True):
    def cell(value):
        return f"{value:.6f}" if isinstance(value, float) else str(value)

    pairs = list(columns.items()) if isinstance(columns, dict) else columns
    rows = [map(cell, row) for row in zip(*(values for _, values in pairs), strict=True)]
    return "".join(
        separator.join(row) + "\n" for row in [[name for name, _ in pairs]] * header + rows
    )


def pose(side, t, position_name, orientation_name, scale=1e-3, seed=0):
    position, rotation, _ = motion(side, t, seed)
    columns = dict(zip(map(position_name.format, AXES), scale * position.T, strict=True))
    return columns | dict(
        zip(map(orientation_name.format, PARTS), rotation.as_quat().T, strict=True)
    )


def plain(rows=60, rate=30, sides=("left", "right"), seed=0):
    t = np.arange(rows) / rate
    columns = {"time_s": t}
    for side in sides:
        columns |= pose(side, t, side + "_{}_mm", side + "_q{}", 1, seed)
        columns[f"{side}_gripper"] = motion(side, t, seed)[2]
    return table(columns)


def jigsaws_rows(rows=60, seed=0):
    blocks = []
    for side in ("left", "right", "right", "left"):
        position, rotation, gripper = motion(side, np.arange(rows) / 30, seed)
        matrix = rotation.as_matrix().reshape(-1, 9)
        blocks += [position / 1000, matrix, np.zeros((rows, 6)), gripper[:, None]]
    return np.hstack(blocks)


def jigsaws(rows=60, seed=0):
    return "".join("".join(f"{v:15.8f} " for v in row) + "\n" for row in jigsaws_rows(rows, seed))


def rosma(rows=100, arms=("right", "left")):
    t = np.arange(rows) / 50
    start = dt.datetime(2020, 3, 4, 23, 59, 59)  # runs past midnight
    columns = {"Date": [f"{start + dt.timedelta(seconds=s):%Y-%m-%d.%H:%M:%S.%f}" for s in t]}
    for arm, side in zip(("MTML", "MTMR", "PSM1", "PSM2"), ("left", "right", *arms), strict=True):
        columns |= pose(side, t, arm + "_position_{}", arm + "_orientation_{}")
        for signal in ("velocity_linear", "velocity_angular", "wrench_force", "joint_position"):
            columns |= {f"{arm}_{signal}_{axis}": 0 * t for axis in AXES}
    return table(columns)


def compass(rows=60):
    t, columns = np.arange(rows) / 30, {}
    for arm, side in (("PSML", "left"), ("PSMR", "right")):
        columns |= pose(side, t, arm + "_position_{}", arm + "_orientation_{}")
        columns |= {f"{arm}_velocity_{axis}": 0 * t for axis in AXES}
        columns[f"{arm}_gripper_angle"] = motion(side, t)[2]
    return table(columns)


def recorder(rows=200, seed=0):
    t = np.arange(rows) / 100
    columns = {"timestamp": EPOCH_S + t}
    for arm, side in (("psm1", "right"), ("psm2", "left")):
        columns |= pose(side, t, arm + "_pose.position.{}", arm + "_pose.orientation.{}", seed=seed)
        columns[f"{arm}_jaw"] = motion(side, t, seed)[2]
    return table(columns)


def rostopic(rows=100, side="left", start=0.0):
    t = start + np.arange(rows) / 50
    stamps = EPOCH_S * 10**9 + np.round(t * 1e9).astype(np.int64)
    columns = {"%time": stamps + 10**6, "field.header.seq": range(rows)}
    columns |= {"field.header.stamp": stamps, "field.header.frame_id": ["camera"] * rows}
    return table(columns | pose(side, t, "field.pose.position.{}", "field.pose.orientation.{}"))


def ndi(rows=80, lost=()):
    t, columns = np.arange(rows) / 40, [("Tools", [2] * rows)]
    seen = ~np.isin(np.arange(rows), lost)
    for port, side in (("Port 1: Grasper", "left"), ("Port 2: Driver", "right")):
        values = pose(side, t, "T{}", "Q{}", 1)
        values["Q0"] = values["Qw"]
        columns += [
            (port, [port] * rows),
            ("Frame", 900 + 3 * np.arange(rows)),
            ("Face", [1] * rows),
        ]
        columns.append(("State", np.where(seen, "OK", "Too Few Markers")))
        for name in ("Q0", "Qx", "Qy", "Qz", "Tx", "Ty", "Tz"):
            columns.append(
                (name, np.where(seen, np.char.mod("%.5f", values[name]), "-3.697314E28"))
            )
    return table(columns, "\t")


def plus(rows=80, invalid=(7,)):
    t = np.arange(rows) / 40
    position, rotation, _ = motion("right", t)
    lines = ["ObjectType = Image", "NDims = 3", f"DimSize = 0 0 {rows}"]
    for row in range(rows):
        matrix = np.eye(4)
        if row not in invalid:
            matrix[:3, :3], matrix[:3, 3] = rotation[row].as_matrix(), position[row]
        name = f"Seq_Frame{row:04}_"
        lines += [
            f"{name}NeedleToTrackerTransform = {' '.join(f'{v:.6g}' for v in matrix.flat)}",
            f"{name}NeedleToTrackerTransformStatus = {'INVALID' if row in invalid else 'OK'}",
            f"{name}Timestamp = {500 + t[row]:.4f}",
        ]
    return "\n".join([*lines, "ElementDataFile = LOCAL\n"])


def write_bag(path, version, storage="SQLITE3", start=0):
    """Two arms at different rates, one with a jaw. Returns the file that holds the messages."""
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.LATEST)
    make = {name.rsplit("/", 1)[1]: kind for name, kind in store.types.items()}
    make["Time"] = store.types["builtin_interfaces/msg/Time"]
    serialise = store.serialize_ros1 if version == 1 else store.serialize_cdr
    plugin = rosbag2.StoragePlugin[storage]
    writer = (
        rosbag1.Writer(path)
        if version == 1
        else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    )
    with writer as bag:
        for topic, side, rate in (
            ("/PSM1/measured_cp", "right", 50),
            ("/PSM1/setpoint_cp", "left", 50),
            ("/PSM2/measured_cp", "left", 40),
            ("/PSM1/jaw/measured_js", "right", 60),
        ):
            t, connection = start + np.arange(2 * rate) / rate, None
            position, rotation, gripper = motion(side, t)
            for row, nanoseconds in enumerate(np.round(t * 1e9).astype(int).tolist()):
                stamp = make["Time"](*divmod(EPOCH_S * 10**9 + nanoseconds, 10**9))
                header = make["Header"](*[row] * (version == 1), stamp, "ECM")
                if "jaw" in topic:
                    none = np.zeros(0)
                    message = make["JointState"](
                        header, ["jaw"], gripper[row : row + 1], none, none
                    )
                else:
                    point = make["Point"](*position[row] / 1000)
                    turn = make["Quaternion"](*rotation[row].as_quat())
                    message = make["PoseStamped"](header, make["Pose"](point, turn))
                kind = message.__msgtype__
                connection = connection or bag.add_connection(topic, kind, typestore=store)
                bag.write(connection, EPOCH_S * 10**9 + nanoseconds, serialise(message, kind))
    return path if version == 1 else next(f for f in path.iterdir() if f.suffix != ".yaml")


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def as_workbook(rows):
    write_workbook(buffer := io.BytesIO(), {"table": rows}, tempfile.gettempdir())
    return buffer.getvalue()


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def read(path, **answers):
    source = open_file(path, path.name)
    plan = settle(source, Answers(**answers), path.name)
    if plan.questions:
        raise Unanswered(plan.questions)
    return read_source(source, plan)
