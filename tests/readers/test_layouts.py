import csv
import io

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine.errors import Refusal
from engine.readers.aligned import aligned_columns
from engine.readers.columns import named_tools
from engine.readers.formats import open_file
from engine.readers.mapping import Answers, Unanswered
from engine.readers.rotations import quaternions
from engine.workflows.inspecting import inspect_file
from tests.readers import files
from tests.readers.files import (
    ARMS,
    as_workbook,
    assert_is_motion,
    motion,
    read,
    table,
    write,
)

T = np.arange(60) / 30
POSITION, ROTATION, _ = motion("left", T)
XYZ = dict(zip("xyz", POSITION.T, strict=True))
JIGSAWS_COLUMNS = list(enumerate(files.jigsaws_rows().T))


def asked(path, **answers):
    with pytest.raises(Unanswered) as caught:
        read(path, **answers)
    return {question.field for question in caught.value.questions}


@pytest.mark.parametrize(
    ("layout", "content", "needed"),
    [
        ("Table", files.plain(), {}),
        ("JIGSAWS", files.jigsaws(), {}),
        ("JIGSAWS", table(JIGSAWS_COLUMNS, header=False), {}),
        ("JIGSAWS", table([("", range(60)), *((str(n), v) for n, v in JIGSAWS_COLUMNS)]), {}),
        ("JIGSAWS", table([(f"V{n}", v) for n, v in JIGSAWS_COLUMNS], ";").replace(".", ","), {}),
        ("JIGSAWS", table([*JIGSAWS_COLUMNS, (76, ["G1"] * 60)], header=False), {}),
        (
            "JIGSAWS",
            table([("time", T[::2]), *((f"V{n}", v[::2]) for n, v in JIGSAWS_COLUMNS)]),
            {},
        ),
        ("ROSMA", files.rosma(), {}),
        ("ROSMA", files.rosma(arms=("left", "right")), {}),
        ("COMPASS", files.compass(), {"rate": 30}),
        ("dVRK recorder", files.recorder(), ARMS),
        ("NDI Track", files.ndi(), {"rate": 40, "left": "Port 1", "right": "port2"}),
    ],
    ids=lambda value: str(value)[:12],
)
def test_each_layout_gives_the_same_motion(tmp_path, layout, content, needed):
    path = write(tmp_path, "trial.txt", content)
    assert open_file(path, path.name).layout == layout
    assert_is_motion(read(path, **needed).cleaned())
    if needed:
        assert asked(path) == {"rate" if name == "rate" else "hands" for name in needed}


def test_rostopic_and_plus(tmp_path):
    topic = read(write(tmp_path, "a.csv", files.rostopic()), left="tool").cleaned()
    assert_is_motion(topic, ["left"])
    assert topic.device == "ROS, frame camera"
    plus = read(write(tmp_path, "a.igs.mha", files.plus()), right="Needle").cleaned()
    assert_is_motion(plus, ["right"])
    assert "Right hand: 1 sample lost." in plus.repairs


@pytest.mark.parametrize(("version", "storage"), [(1, "SQLITE3"), (2, "SQLITE3"), (2, "MCAP")])
def test_bags(tmp_path, version, storage):
    path = files.write_bag(tmp_path / ("a.bag" if version == 1 else "a"), version, storage)
    assert asked(path) == {"hands"}
    recording = read(path, **ARMS).cleaned()
    assert_is_motion(recording)
    assert recording.hands["right"].gripper is not None
    assert "There is no gripper for the left hand, so grasps are left out." in recording.repairs


@pytest.mark.parametrize(("name", "side"), [("run_psm2.csv", "left"), ("run_PSM1.csv", "right")])
def test_a_nameless_tool_goes_by_its_files_name(tmp_path, name, side):
    path = write(tmp_path, name, files.rostopic(side=side))
    assert_is_motion(read(path, **ARMS).cleaned(), [side])
    with pytest.raises(Refusal, match="no one tool"):
        read(path, left="PSM3")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1.5   2 -3\r\n4.5 -55  6\r\n", [[-3, 6], [1.5, 4.5]]),
        ("1 2 333\n111 2 3\n", None),
        ("1 2 333\n1 2 3 4\n", None),
        ("1 2 3\n4 5 x\n", None),
        ("1 2 3\n4 5", None),
    ],
)
def test_only_columns_that_line_up_are_cut_out(tmp_path, content, expected):
    found = aligned_columns(write(tmp_path, "a.txt", content), 3, [2, 0])
    assert (found and [column.tolist() for column in found]) == expected


def test_a_frame_counter_shows_missing_rows(tmp_path):
    lines = files.ndi(lost=[60]).splitlines(keepends=True)
    path = write(tmp_path, "a.tsv", "".join(lines[:20] + lines[22:]))
    assert_is_motion(read(path, rate=40, left="Port 1", right="Port 2").cleaned())


def test_nothing_that_changes_the_result_is_guessed(tmp_path):
    parts = ROTATION.as_quat(scalar_first=True).T
    path = write(tmp_path, "a.csv", table(XYZ | {f"q{i}": q for i, q in enumerate(parts)}))
    assert asked(path) == {"hands", "units", "rate", "orientation"}
    with pytest.raises(Refusal, match=r"--left tool.*--units.*--rate HZ.*--orientation xyzw\|wxyz"):
        read(path)
    assert_is_motion(
        read(path, left="tool", units="mm", rate=30, orientation="wxyz").cleaned(), ["left"]
    )


@pytest.mark.parametrize(
    ("names", "values", "answers"),
    [
        ([f"R{r}{c}" for r in "123" for c in "123"], ROTATION.as_matrix(), {}),
        (
            [f"r{n}" for n in range(1, 10)],
            ROTATION.inv().as_matrix(),
            {"orientation": "matrix-by-columns"},
        ),
        (["Yaw (deg)", "Pitch (deg)", "Roll (deg)"], ROTATION.as_euler("ZYX", True), {}),
        (["roll (°)", "pitch (°)", "yaw (°)"], ROTATION.as_euler("xyz", True), {}),
        (["roll", "pitch", "yaw"], ROTATION.as_euler("xyz"), {"angles": "radians"}),
        (["rx", "ry", "rz"], ROTATION.as_euler("XYZ", True), {"orientation": "euler-XYZ"}),
        (["QuatW", "QuatX", "QuatY", "QuatZ"], ROTATION.as_quat(scalar_first=True), {}),
    ],
)
def test_orientations(tmp_path, names, values, answers):
    columns = XYZ | dict(zip(names, values.reshape(60, -1).T, strict=True))
    path, known = write(tmp_path, "a_left.csv", table(columns)), {"units": "mm", "rate": 30}
    assert_is_motion(read(path, **known, **answers).cleaned(), ["left"])
    if answers:
        assert asked(path, **known) == set(answers)


def test_matrices_agree_with_scipy():
    turns = Rotation.concatenate(
        [Rotation.random(200, rng=0), Rotation.from_rotvec(np.pi * np.eye(3))]
    )
    found = quaternions(turns.as_matrix().reshape(-1, 9), "matrix", False)
    assert (Rotation.from_quat(found).inv() * turns).magnitude().max() < 1e-12
    assert np.isnan(quaternions(np.zeros((1, 9)), "matrix", False)).all()


@pytest.mark.parametrize(
    ("name", "values", "answers"),
    [
        ("Time (ms)", 1000 * T, {}),
        ("t", T, {}),
        ("Time (min)", [f"{s / 60:.9f}" for s in T], {}),
        ("timestamp", 1000 * (files.EPOCH_S + T), {}),
        ("time", 1000 * T, {"time_unit": "ms"}),
        ("time", range(60), {"rate": 30}),
        ("Time", [f"03/04/2024 02:15:{s:09.6f} PM" for s in T], {}),
    ],
)
def test_clocks(tmp_path, name, values, answers):
    path = write(tmp_path, "left.csv", table({name: values} | XYZ))
    assert read(path, units="mm", **answers).span()[1] - read(path, units="mm", **answers).span()[
        0
    ] == pytest.approx(T[-1], abs=1e-4)
    if answers:
        assert asked(path, units="mm") == set(answers)


def test_a_table_without_a_header_takes_columns_by_number(tmp_path):
    columns = list(enumerate([T, *ROTATION.as_quat().T, *POSITION.T]))
    path = write(tmp_path, "a.txt", table(columns, " ", header=False))
    assert "hands" in asked(path)
    assert_is_motion(
        read(path, left="6,7,8/2,3,4,5", units="mm", orientation="xyzw").cleaned(), ["left"]
    )


@pytest.mark.parametrize(
    ("pattern", "tools"),
    [
        ("L{0} R{0}", ["l", "r"]),
        ("{0}1 {0}2", ["1", "2"]),
        ("LeftPos{0} LeftVel{0} RightPos{0}", ["left", "right"]),
        ("toolA_{0} toolB_{0}", ["tool a", "tool b"]),
        ("{0} v{0} a{0} F{0}", ["tool"]),
        ("tip_{0}(mm) tip_velocity_{0}(mm/s)", ["tip"]),
    ],
)
def test_tools_are_found_by_name(pattern, tools):
    names = [name for axis in "XYZ" for name in pattern.format(axis).split()]
    assert [tool.name for tool in named_tools(names)] == tools


@pytest.mark.parametrize(("marks", "answers"), [("LR", {}), ("12", {"left": "1", "right": "2"})])
def test_hands_in_alternate_rows(tmp_path, marks, answers):
    rows = np.hstack([np.column_stack([T, motion(side, T)[0]]) for side in ("left", "right")])
    columns = dict(zip("txyz", rows.reshape(-1, 4).T, strict=True))
    path = write(tmp_path, "a.csv", table(columns | {"Tool": marks * 60}))
    assert_is_motion(read(path, units="mm", **answers).cleaned(), orientation=False)
    with pytest.raises(Refusal, match="alternate"):
        read(write(tmp_path, "left.csv", table(columns)), units="mm").cleaned()


def test_a_wrong_unit_is_refused_or_set_aside(tmp_path):
    with pytest.raises(Refusal, match=r"metres.*--units"):
        read(write(tmp_path, "left.csv", table(XYZ)), units="m", rate=30)
    assert_is_motion(read(write(tmp_path, "a.txt", files.jigsaws()), units="mm", rate=50).cleaned())


def test_a_status_column_marks_dropouts(tmp_path):
    status = ["OK"] * 20 + ["Missing"] * 15 + ["OK"] * 25
    path = write(tmp_path, "left.csv", table(XYZ | {"Status": status}))
    position = read(path, units="mm", rate=30).cleaned().hands["left"].position
    assert np.flatnonzero(np.isnan(position[:, 0])).tolist() == [*range(20, 35)]


def test_a_tracker_that_sees_nothing_at_first(tmp_path):
    lines = files.plain(300).splitlines()
    lines[1:151] = [line.split(",")[0] + "," * 16 for line in lines[1:151]]
    position = read(write(tmp_path, "a.csv", "\n".join(lines))).cleaned().hands["left"].position
    assert np.isnan(position[:, 0]).tolist() == [True] * 150 + [False] * 150


CLEAN = files.plain()
HEADER, BODY = CLEAN.split("\n", 1)
SIDELESS = HEADER.replace("left_", "").replace("right_", "")
AS_SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.split()
    ).replace(".", ","),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows title": f"Übung für Zoë\r\nExported,2024-03-04\r\n\r\n{CLEAN}".encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "blank rows, trailing separators": CLEAN.replace("\n", ",\n,,,\n\n"),
    "capitals and spaces": HEADER.upper().replace("_", " ").replace(",", " , ") + "\n" + BODY,
    "units row": HEADER.replace("_mm", "") + "\ns" + ",mm,mm,mm,-,-,-,-,-" * 2 + "\n" + BODY,
    "merged hands": f",Left{',' * 8}Right{',' * 7}\n{SIDELESS}\n{BODY}",
    "a subject above": "Subject,Task,Date\nAnn,Pegs,2024-03-04\n" + CLEAN,
    "row names from R": HEADER + "".join(f"\n{n},{line}" for n, line in enumerate(BODY.split(), 1)),
    "units after spaces": CLEAN.replace(",", " ").replace("_mm", " (mm)"),
    "an event now and then": CLEAN.replace("\n", ",event\n", 2),
    "text.xls": CLEAN.replace(",", "\t"),
    "totals": CLEAN + "Total" + ",1" * 16,
    "workbook.xlsx": as_workbook([["Title"], [], *csv.reader(io.StringIO(CLEAN))]),
}


@pytest.mark.parametrize("variant", AS_SAVED)
def test_files_as_people_save_them(tmp_path, variant):
    name = variant if ".xls" in variant else "a.CSV"
    found = read(write(tmp_path, name, AS_SAVED[variant])).cleaned()
    clean = read(write(tmp_path, "clean.csv", CLEAN)).cleaned()
    assert (found.device, found.repairs) == (clean.device, ())
    for side, hand in clean.hands.items():
        for signal, values in vars(hand).items():
            np.testing.assert_array_equal(getattr(found.hands[side], signal), values)


def test_a_clock_without_its_colons_runs_on_through_the_hour(tmp_path):
    rows = [line.split(",", 1) for line in BODY.split()]
    packed = [f"{(135959 if float(s) < 1 else 139999) + float(s):.6f},{rest}" for s, rest in rows]
    found = read(write(tmp_path, "a.csv", "\n".join([HEADER, *packed]))).cleaned()
    clean = read(write(tmp_path, "clean.csv", CLEAN)).cleaned()
    assert clean.duration_s > 1
    np.testing.assert_allclose(
        found.hands["left"].position, clean.hands["left"].position, atol=1e-3
    )


def test_a_bad_line_is_named(tmp_path):
    lines = CLEAN.splitlines()
    lines[40] = lines[40].replace(",", ",about ", 1)
    with pytest.raises(Refusal, match=r"Line 41 has “about .* under “left_x_mm”"):
        read(write(tmp_path, "a.csv", "\n".join(lines)))
    with pytest.raises(Refusal, match="Line 1 has 10 values where 76"):
        read(write(tmp_path, "a.txt", files.jigsaws()[:160] + "\n" + files.jigsaws()))
    with pytest.raises(Refusal, match="Line 60 has 70 values where 76"):
        read(write(tmp_path, "a.txt", files.jigsaws()[: -6 * 16 - 1]))


def test_whole_numbers_as_a_jigsaws_copys_times_may_be_rows_or_seconds(tmp_path):
    def timed(title):
        named = {f"c{at}": column for at, column in JIGSAWS_COLUMNS}
        return write(tmp_path, "a.csv", table({title: np.arange(60), **named}))

    assert asked(timed("time")) == {"rate"}
    found = inspect_file(timed("time"), Answers(rate=10))
    assert found["duration_s"] == pytest.approx(5.9, abs=0.01)
    with pytest.raises(Refusal, match="1 s apart"):
        inspect_file(timed("time_s"), Answers())


UNEVEN = T + 0.5 * (T > 1)


@pytest.mark.parametrize(
    ("clocks", "answers"),
    [
        ({"stamp.nanosec": (1e9 * (UNEVEN % 1)).astype(int), "stamp.sec": UNEVEN.astype(int)}, {}),
        ({"Timestamp": [f"04/03/2024 10:1{s:.0f}" for s in T], "Time (s)": UNEVEN}, {}),
        ({"time": 1000 * UNEVEN}, {"rate": 30}),
    ],
)
def test_the_finest_clock_is_used(tmp_path, clocks, answers):
    reading = read(write(tmp_path, "left.csv", table(clocks | XYZ)), units="mm", **answers)
    np.testing.assert_allclose(reading.parts[0].times, UNEVEN, atol=1e-5)


def test_an_option_for_other_files_does_not_override_this_one(tmp_path):
    path = write(tmp_path, "left.csv", table({"time": 1000 * T} | XYZ))
    assert asked(path, units="mm", rate=60) == {"time_unit"}
    angles = zip(
        ("roll_deg", "pitch_deg", "yaw_deg"), ROTATION.as_euler("xyz", True).T, strict=True
    )
    path = write(tmp_path, "left.csv", table(XYZ | dict(angles)))
    assert_is_motion(read(path, units="mm", rate=30, angles="radians").cleaned(), ["left"])


@pytest.mark.parametrize(
    ("usual", "rare", "lost"),
    [("WAHR", "FALSCH", 3), (1, 0, 3), (0, 1, 0), ("knot", "pull", 0), ("No error", "Error", 3)],
)
def test_what_a_status_means(tmp_path, usual, rare, lost):
    path = write(tmp_path, "left.csv", table(XYZ | {"State": [usual] * 57 + [rare] * 3}))
    position = read(path, units="mm", rate=30).parts[0].hands["left"].position
    assert np.isnan(position[:, 0]).sum() == lost


def test_one_hands_rows_after_the_others(tmp_path):
    t = np.arange(120) / 30
    columns = dict(
        zip("xyz", np.vstack([motion(s, t)[0] for s in ("left", "right")]).T, strict=True)
    )
    path = write(tmp_path, "a.csv", table(columns | {"hand": "L" * 120 + "R" * 120}))
    assert_is_motion(read(path, units="mm", rate=30).cleaned(), orientation=False)


def test_a_hand_of_zeros_is_no_hand(tmp_path):
    columns = {f"left_{a}": XYZ[a] for a in XYZ} | {f"right_{a}": [0] * 60 for a in XYZ}
    recording = read(write(tmp_path, "a.csv", table(columns)), units="mm", rate=30).cleaned()
    assert list(recording.hands) == ["left"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace(".", ","), "decimal commas"),
        (CLEAN.replace(",", " ").replace("time_s", "elapsed time"), "spaces within names"),
        (CLEAN.replace("right_x_mm", "right_x_cm"), "different units"),
    ],
    ids=lambda value: value[:12],
)
def test_columns_that_would_be_misread(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(write(tmp_path, "a.csv", content), units="mm")
