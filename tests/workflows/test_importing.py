import hashlib
import json
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest
from click.testing import CliRunner
from sqlalchemy import select

from engine.cli.files import COMMANDS
from engine.errors import Forbidden, Refusal
from engine.motion.trial import Gesture
from engine.readers import limits
from engine.resources import DATA
from engine.store.tables import TrialRow, UploadRow, now
from engine.store.workspace import Workspace
from engine.viewer import Viewer
from engine.workflows import importing_questions as questions
from engine.workflows.catalogue import find_trial, list_trials
from engine.workflows.importing import Batch, import_paths
from engine.workflows.importing_mappings import forget_mapping, saved_mappings
from engine.workflows.importing_questions import Answers
from engine.workflows.importing_templates import template, template_names
from engine.workflows.inspecting import inspect_file
from engine.workflows.jobs import Jobs
from tests.readers import files
from tests.readers.files import assert_is_motion, jigsaws, plain, write, zipped

ROSTER = "trial,trainee,task,level,date,GEARS\none,Ann Lee,Pegs,E,2024-03-14,25\n"
ARMS = {"left": "PSM2", "right": "PSM1"}


def release(seed=0, level="N", labels="1 30 G1 \r\n31 60 G2 \r\n"):
    return {
        "Suturing/kinematics/AllGestures/Suturing_D001.txt": jigsaws(seed=seed),
        "Suturing/kinematics/AllGestures/Suturing_D002.txt": "",
        "Suturing/transcriptions/Suturing_D001.txt": labels,
        "Suturing/meta_file_Suturing.txt": f"Suturing_D001\t\t{level}\t13\t\t3\t2\t1\t2\t2\t3\r\n",
        "Suturing/video/Suturing_D001_capture1.avi": f"film {seed}",
        "Suturing/readme.txt": "1-3 (3) : Master left",
    }


@pytest.fixture
def bring(workspace, tmp_path):
    def bring(contents, simulated=False, **answers):
        paths = [write(tmp_path / "in", name, content) for name, content in contents.items()]
        return import_paths(workspace, paths, answers=Answers(**answers), simulated=simulated)

    return bring


@pytest.fixture
def run(tmp_path):
    def run(name, *arguments):
        (command,) = (command for command in COMMANDS if command.name == name)
        shared = ["--json", "--workspace", tmp_path / "by command"]
        result = CliRunner().invoke(
            command, list(map(str, [*arguments, *shared])), catch_exceptions=False
        )
        return result.exit_code, json.loads(result.stdout or "null"), result.stderr

    return run


def uploads(workspace):
    with workspace.read() as session:
        return session.scalars(select(UploadRow)).all()


def test_a_release_in_nested_zips(workspace, bring):
    litter = {"__MACOSX/Suturing/._readme.txt": "x", "Suturing/.DS_Store": "x"}
    report = bring({"all.zip": zipped({"../../inner.ZIP": zipped(release() | litter)})})
    (trial,) = list_trials(workspace)
    assert (trial.task, trial.trainee, trial.attempt, trial.level) == ("Suturing", "D", 1, "novice")
    assert (trial.score.rubric, trial.score.total, trial.score.items["tissue"]) == ("OSATS", 13, 3)
    assert trial.analysed.gestures == (Gesture(0, 1, "G1"), Gesture(1, 2, "G2"))
    assert trial.has_video
    assert_is_motion(trial.analysed.recording)
    assert [(s.file.rsplit("/")[-1], s.harmless) for s in report.skipped] == [
        ("Suturing_D002.txt", False),
        ("readme.txt", True),
    ]
    for content in filter(None, release().values()):
        digest = hashlib.sha256(content.encode()).hexdigest()
        assert workspace.files.path(digest).read_bytes() == content.encode()
    assert not list(workspace.files.scratch.iterdir())
    assert not list(workspace.root.parent.rglob("inner.ZIP"))


def test_a_letter_that_may_count_participants_is_a_trainee_only_in_jigsaws(workspace, bring):
    bring({"Pegs_P002.csv": plain(), "Pegs_D002.csv": plain(seed=1), "Pegs_P003.txt": jigsaws()})
    assert {t.name: (t.task, t.trainee, t.attempt) for t in list_trials(workspace)} == {
        "Pegs_P002": ("Unassigned", "Unknown", 1),
        "Pegs_D002": ("Pegs", "D", 2),
        "Pegs_P003": ("Pegs", "P", 3),
    }


def test_the_same_again_adds_nothing(workspace, bring):
    bring({"a.zip": zipped(release())})
    count = len(uploads(workspace))
    report = bring({"copy.zip": zipped(release())})
    assert (report.imported, report.applied, report.waiting) == ([], [], [])
    assert len(uploads(workspace)) == count
    report = bring({"other.txt": jigsaws().replace("\n", "\r\n")})
    assert "already here, as Suturing_D001" in report.skipped[0].reason


@pytest.mark.parametrize("together", [False, True])
def test_another_file_under_the_same_name_overwrites_nothing(workspace, bring, together):
    zips = {"a.zip": zipped(release()), "b.zip": zipped(release(1, "E", "1 60 G3"))}
    for contents in [zips] if together else [{name: zips[name]} for name in zips]:
        assert not bring(contents).waiting
    first, second = list_trials(workspace)
    assert (first.name, first.level, len(first.analysed.gestures)) == ("Suturing_D001", "novice", 2)
    assert (second.name, second.level, len(second.analysed.gestures)) == (
        "Suturing_D001 (2)",
        "expert",
        1,
    )
    assert_is_motion(first.analysed.recording)


def test_a_trial_in_the_bin_is_pointed_out(workspace, bring):
    bring({"one.csv": plain()})
    with workspace.write() as session:
        session.scalars(select(TrialRow)).one().binned_at = now()
    assert "in the bin" in bring({"one.csv": plain()}).skipped[0].reason


@pytest.mark.parametrize("sheets_first", [False, True])
def test_sheets_come_before_or_after(workspace, bring, sheets_first):
    sheets = {
        "roster.csv": ROSTER + "two,Bo,Pegs,N,,\n",
        "one_labels.csv": "start_frame,end_frame,gesture\n51,100,reach\n",
        "one.mp4": "film",
    }
    steps = [{"One.csv": plain(200, rate=100)}, sheets]
    for contents in reversed(steps) if sheets_first else steps:
        bring(contents)
    (trial,) = list_trials(workspace)
    assert (trial.trainee, trial.task, trial.level, trial.attempt) == (
        "Ann Lee",
        "Pegs",
        "expert",
        1,
    )
    assert (str(trial.date), trial.score.rubric, trial.has_video) == ("2024-03-14", "GEARS", True)
    assert trial.analysed.gestures == (Gesture(0.5, 1.0, "reach"),)
    assert [(row.line, row.trial) for row in questions.unmatched_rows(workspace)] == [(3, "two")]


def test_a_sheet_of_trainees_holds_for_later_trials_too(workspace, bring):
    bring({"Pegs_D001.csv": plain()})
    report = bring({"people.csv": "Name,Level\nd,Expert\nE,Novice\n"})
    assert "Line 3 is for E" in report.unmatched[0].reason
    bring({"Pegs_D002.csv": plain(seed=1), "Pegs_E001.csv": plain(seed=2)})
    assert [trial.level for trial in list_trials(workspace)] == ["expert", "expert", "novice"]
    bring({"people.csv": "Name,Level\nE,I\n"}, replace=True)
    assert not bring({"Pegs_E002.csv": plain(seed=3)}).waiting
    assert [trial.level for trial in list_trials(workspace)][2:] == ["intermediate"] * 2


def test_a_sheet_asks_before_it_replaces_and_spares_edits(workspace, bring):
    bring({"one.csv": plain(), "roster.csv": ROSTER})
    with workspace.write() as session:
        session.scalars(select(TrialRow)).one().edited = ["task"]
    changed = ROSTER.replace("Pegs,E", "Rings,N").replace("25", "12")
    (waiting,) = bring({"roster.csv": changed}).waiting
    assert "the level of one, the score of one" in waiting.reason
    assert find_trial(workspace, "one").level == "expert"
    questions.answer(workspace, waiting.id, Answers(replace=True))
    trial = find_trial(workspace, "one")
    assert (trial.level, trial.score.total, trial.task) == ("novice", 12, "Pegs")
    assert not questions.waiting_files(workspace)


def test_labels_that_outrun_their_trial_are_not_used(workspace, bring):
    report = bring({"one.csv": plain(), "one.txt": "1 900 G1"})
    assert "run to 30.0 s" in report.skipped[0].reason
    assert not find_trial(workspace, "one").labelled


def test_a_question_waits_and_its_answer_is_saved(workspace, bring):
    report = bring({"a.csv": files.recorder(), "b.csv": files.recorder(seed=1)}, task="Pegs")
    assert (report.imported, len(report.waiting)) == ([], 2)
    first = questions.waiting_files(workspace)[0]
    shown = questions.preview(workspace, first.id)
    assert (shown.mapping.right.name, shown.problem, shown.positions["left"].shape) == (
        "PSM1",
        None,
        (60, 3),
    )
    assert "no one tool" in questions.preview(workspace, first.id, Answers(left="PSM9")).problem
    with pytest.raises(Refusal, match="no one tool"):
        questions.answer(workspace, first.id, Answers(left="PSM9"))
    as_from_the_page = Answers.of(json.loads(json.dumps(shown.mapping.given())))
    assert questions.answer(workspace, first.id, as_from_the_page).imported == ["a", "b"]
    assert not questions.waiting_files(workspace)
    assert "mapping saved" in bring({"c.csv": files.recorder(seed=2)}).repairs["c"][0]
    assert_is_motion(find_trial(workspace, "b").analysed.recording, seed=1)
    assert find_trial(workspace, "b").task == "Pegs"
    forget_mapping(workspace, saved_mappings(workspace)[0].kind)
    (waiting,) = bring({"d.csv": files.recorder(seed=3)}).waiting
    questions.discard(workspace, waiting.id)
    assert len(list(workspace.files.kept.iterdir())) == 3


def test_a_changed_proposal_is_followed(workspace, bring):
    columns = files.pose("left", np.arange(60) / 30, "{}", "q{}", scale=1)
    renamed = {f"q{place}": columns.pop(f"q{part}") for place, part in enumerate("wxyz")}
    (waiting,) = bring({"a_left.csv": files.table(columns | renamed)}).waiting
    proposed = questions.preview(workspace, waiting.id).mapping.given()
    assert proposed["orientation"] == "xyzw"
    questions.answer(workspace, waiting.id, Answers.of(proposed | {"orientation": "wxyz"}))
    assert_is_motion(list_trials(workspace)[0].analysed.recording, ["left"])


def test_one_file_a_hand(workspace, bring):
    bring({"one_right.csv": files.rostopic(100, "right", start=0.5)})
    assert "no left hand" in " ".join(find_trial(workspace, "one").repairs)
    bring({"one_left.csv": files.rostopic(125, "left")})
    (trial,) = list_trials(workspace)
    recording = trial.analysed.recording
    for side, hand in recording.hands.items():
        expected = files.motion(side, recording.times)[0]
        assert hand.position[15:] == pytest.approx(expected[15:], abs=0.1)
    assert "Right hand: not tracked for 0.5 s" in " ".join(trial.repairs)


def test_hands_from_different_times_are_not_joined(workspace, bring):
    report = bring({"a_L.csv": files.rostopic(), "a_R.csv": files.rostopic(side="right", start=60)})
    assert "hardly overlap" in report.skipped[0].reason
    assert find_trial(workspace, "a").signals == ("left.position", "left.orientation")


def test_a_hand_from_a_files_name_is_not_saved_for_the_next(bring):
    xyz = "x,y,z\n" + "".join(f"{i},{2 * i},7\n" for i in range(30))
    assert bring({"a_left.csv": xyz}, left="tool", units="mm", rate=30).imported == ["a"]
    assert "--left" in bring({"b.csv": xyz + "30,60,7\n"}).waiting[0].reason


def test_a_lone_unnamed_tool_keeps_its_columns_but_not_its_hand(bring):
    def xyz(rows):
        return "a,b,c,d\n" + "".join(f"{i % 2},{i},{2 * i},7\n" for i in range(rows))

    assert bring({"one.csv": xyz(30)}, left="b,c,d", units="mm", rate=30).imported == ["one"]
    (waiting,) = bring({"two.csv": xyz(31)}).waiting
    assert waiting.reason.endswith("give --left tool or --right tool.")
    assert bring({"two.csv": xyz(31)}, right="tool").imported == ["two"]
    assert "either hand: b c d" in bring({"three_L.csv": xyz(32)}).repairs["three"][0]


def test_the_parts_of_a_split_bag_are_one_trial(workspace, tmp_path):
    (folder := tmp_path / "run").mkdir()
    for number, start in enumerate((0, 2, 4)):
        part = files.write_bag(tmp_path / str(number), 2, start=start)
        part.rename(folder / f"run_{number}.db3")
    assert inspect_file(folder, Answers(**ARMS))["samples"] == 300
    files.write_bag(tmp_path / "later", 2, start=600).rename(folder / "run_3.db3")
    waiting = import_paths(workspace, [folder]).waiting
    assert questions.answer(workspace, waiting[2].id, Answers(**ARMS)).imported == [
        "run",
        "run (2)",
    ]
    recording = find_trial(workspace, "run").analysed.recording
    assert recording.duration_s == pytest.approx(6, abs=0.05)
    assert_is_motion(recording)


def test_a_killed_command_is_reported_and_can_be_run_again(run, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Batch, "take", Mock(side_effect=KeyboardInterrupt))
        assert run("import", write(tmp_path, "one.csv", plain()), "--task", "Pegs")[0] == 1
    with closing(Workspace(tmp_path / "by command")) as own, closing(Jobs(own)) as jobs:
        assert [job.state for job in jobs.list(own)] == ["interrupted"]
        assert run("import", tmp_path / "one.csv", "--task", "Pegs")[1]["imported"] == ["one"]
        assert [job.state for job in jobs.list(own) if not job.dismissed] == ["done"]


@pytest.mark.parametrize(
    ("name", "code_page"),
    [("Łukasz Wiśniewski", "cp1250"), ("Иван Петров", "cp1251"), ("김민수", "cp949")],
)
def test_names_in_a_doubtful_code_page_are_asked_about(workspace, bring, name, code_page):
    bring({"one.csv": plain(), "roster.csv": ROSTER.replace("Ann Lee", name).encode(code_page)})
    (waiting,) = questions.waiting_files(workspace)
    assert waiting.kind == "roster" and f"“{name}” ({code_page})" in waiting.questions[0].labels
    questions.answer(workspace, waiting.id, Answers(encoding=code_page))
    assert find_trial(workspace, "one").trainee == name


def test_a_rubric_counts_before_another_scale_in_any_order_of_columns(workspace, bring):
    bring({"one.csv": plain(), "scores.csv": "trial,Economy score,OSATS\none,80,21\n"})
    assert find_trial(workspace, "one").score.total == 21


def test_a_bag_that_waited_is_read_from_the_store(workspace, tmp_path):
    folder = files.write_bag(tmp_path / "run", 2).parent
    (waiting,) = import_paths(workspace, [folder]).waiting
    questions.answer(workspace, waiting.id, Answers(**ARMS))
    assert_is_motion(list_trials(workspace)[0].analysed.recording)


def test_simulated_and_real_never_mix(workspace, bring):
    bring({"roster.csv": ROSTER}, simulated=True)
    bring({"one.csv": plain()})
    assert find_trial(workspace, "one").level is None
    assert bring({"one.csv": plain()}, simulated=True).imported == ["one (2)"]


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("ZIP_ENTRIES", 1, "files"),
        ("ZIP_DEPTH", 1, "nested"),
        ("UNZIPPED_BYTES", 5000, "Unzipped"),
        ("FILE_BYTES", 100, "over the limit"),
        ("TABLE_BYTES", 100, "over the limit"),
        ("ROWS", 50, "50 rows"),
    ],
)
def test_limits(bring, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    report = bring({"a.zip": zipped({"b.zip": zipped({"one.csv": plain()})})})
    assert not report.imported
    assert cause in report.skipped[0].reason


def test_cancelling_leaves_whole_trials_and_the_rest_can_follow(workspace, tmp_path):
    path = write(tmp_path, "a.zip", zipped(release()))

    def cancel(share, message):
        if "video" in message:
            raise KeyboardInterrupt

    import_paths(workspace, [write(tmp_path, "a.csv", "trial,date\nSuturing_D001,2024-03-14")])
    with pytest.raises(KeyboardInterrupt):
        import_paths(workspace, [path], cancel)
    assert str(list_trials(workspace)[0].date) == "2024-03-14"
    assert not list(workspace.files.scratch.iterdir())
    import_paths(workspace, [path])
    (trial,) = list_trials(workspace)
    assert trial.labelled and trial.has_video and trial.level


def test_only_editors_import(workspace):
    with pytest.raises(Forbidden):
        import_paths(workspace.seen_by(Viewer("Ann", "trainee")), [DATA / "samples"])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_roster_template_comes_back_unchanged(workspace, bring, suffix):
    bring({"one.csv": plain(), "roster.csv": ROSTER.replace("Ann Lee", "=1+1")})
    content = template(workspace, "roster", suffix)
    assert b",=1+1" not in content
    report = bring({f"back{suffix}": content})
    assert (report.waiting, report.unmatched) == ([], [])
    assert [skipped.harmless for skipped in report.skipped] == [True]


def test_each_template_can_be_filled_in(workspace, bring):
    bring({"one.csv": plain()})
    rows = {
        "roster": "one,Bo,Pegs,2,N,",
        "labels-seconds": "one,0,1,G1",
        "labels-frames": "one,1,9,G1",
    }
    for name in template_names(workspace):
        header = template(workspace, name, ".csv").decode().splitlines()[0]
        row = rows.get(name, f"one,Kim,{name[7:]},1,2,3,4,5,5,")
        report = bring({f"{name}.csv": f"{header}\n{row}\n"}, replace=True)
        assert [each.reason[:4] for each in report.applied] == ["Gave"], name
    assert find_trial(workspace, "one").score.total == 20


def test_the_commands_on_the_samples(run, tmp_path):
    half = DATA / "samples" / "practice_2_left.csv"
    code, _, said = run("inspect", half, "--units", "mm")
    assert code == 1 and "practice_2_left.csv" in said and "--rate HZ" in said
    assert not (tmp_path / "by command").exists()
    code, result, _ = run("import", DATA / "samples")
    assert (code, result["imported"]) == (0, ["practice_1"])
    assert "--orientation" in result["skipped"][0]["reason"]
    _, result, _ = run("import", DATA / "samples", "--units=mm", "--rate=30", "--orientation=xyzw")
    assert (result["imported"], result["unmatched"]) == (["practice_2"], [])
    _, result, _ = run("inspect", half)
    assert (result["samples"], list(result["hands"])) == (120, ["left"])
    assert len(run("mappings")[1]) == 1
    assert run("import", tmp_path / "absent.csv")[0] == 1
    assert [run("template", "roster", "-o", tmp_path / "a.xlsx")[0] for _ in range(2)] == [0, 1]


def test_every_real_device_imports(real_data, run):
    for name, options in {
        "dvrk_psm2.bag": ["--left", "PSM2"],
        "dvrk_psm2_rostopic.csv": ["--right", "tool"],
        "ndi_optical_dropouts.tsv": ["--right", "Port 1", "--rate", 20],
        "ndi_electromagnetic.tsv": ["--left", "Port 10", "--right", "Port 11", "--rate", 5],
        "plus_tracking.igs.mha": ["--right", "Probe"],
    }.items():
        assert run("import", real_data / "devices" / name, *options)[1]["imported"] == [
            name.split(".")[0]
        ]


def test_a_real_release(real_data, workspace, knot_tying):
    report = import_paths(workspace, [real_data / "jigsaws" / "Knot_Tying.zip"])
    assert [s.file.rsplit("/")[-1] for s in report.skipped if not s.harmless] == [
        "Knot_Tying_H002.txt"
    ]
    assert report.imported == [trial.key for trial in knot_tying]
    trials = list_trials(workspace)
    assert sum(bool(trial.level and trial.score and trial.labelled) for trial in trials) == 36


@pytest.mark.parametrize("order", ["together", "sheets first", "sheets last"])
def test_namesakes_in_folders_get_their_own_sheets(workspace, bring, order):
    recordings = {"motion/Ann/run.csv": plain(), "motion/Bo/run.csv": plain(seed=1)}
    sheets = {
        "labels/Bo/run.txt": "1 30 G2",
        "roster.csv": "file,level\nBo\\run.csv,N\nAnn/run.csv,E\n",
    }
    steps = {"together": [recordings | sheets], "sheets first": [sheets, recordings]}
    for step in steps.get(order, [recordings, sheets]):
        assert not bring({"course.zip": zipped(step)}).waiting
    found = [(trial.name, trial.level, trial.labelled) for trial in list_trials(workspace)]
    assert found == [("run", "expert", False), ("run (2)", "novice", True)]


def test_hands_are_joined_only_within_their_folder(workspace, bring):
    left, right = (plain(sides=[side], seed=1) for side in ("left", "right"))
    halves = {"Ann/a_right.csv": plain(sides=["right"]), "Bo/aLeft.csv": left}
    bring({"all.zip": zipped(halves | {"Bo/aRight.csv": right})})
    assert_is_motion(find_trial(workspace, "a (2)").analysed.recording, seed=1)
    assert bring({"b.zip": zipped({"run7/left.csv": plain(sides=["left"])})}).imported == ["run7"]


def test_files_named_one_by_one_keep_their_folders_apart(workspace, bring):
    halves = {
        f"{who}/run_{side}.csv": plain(sides=[side], seed=seed)
        for seed, who in enumerate(["Ann", "Bo"])
        for side in ("left", "right")
    }
    bring(halves | {"Bo/run.txt": "1 30 G2"})
    trials = list_trials(workspace)
    assert [trial.labelled for trial in trials] == [False, True]
    for seed, trial in enumerate(trials):
        assert_is_motion(trial.analysed.recording, seed=seed)


def test_hands_that_come_one_at_a_time_join_only_within_their_folder(workspace, bring):
    for who, side, seed in (("Ann", "left", 0), ("Bo", "right", 1), ("Ann", "right", 0)):
        bring({f"{who}/run_{side}.csv": plain(sides=[side], seed=seed)})
    ann, bo = (trial.analysed.recording for trial in list_trials(workspace))
    assert (set(ann.hands), set(bo.hands)) == ({"left", "right"}, {"right"})
    assert_is_motion(ann)


def test_hands_that_are_uploaded_one_at_a_time_are_joined(workspace, tmp_path):
    for batch, side in enumerate(("left", "right")):
        path = write(tmp_path / f"upload-{batch}", f"run_{side}.csv", plain(sides=[side]))
        import_paths(workspace, [path], uploaded=True)
    (trial,) = list_trials(workspace)
    assert set(trial.analysed.recording.hands) == {"left", "right"}


@pytest.mark.parametrize("sheet_first", [True, False])
@pytest.mark.parametrize(
    "rows",
    [
        ("Bo/run.csv,Bo,28", "Ann/run.csv,Ann,10"),
        ("C:/Bo/data/run.csv,Bo,28", "C:/Ann/data/run.csv,Ann,10"),
        ("run,Bo,28", "run,Ann,10"),
    ],
)
def test_a_row_waits_for_the_recording_in_its_own_folder(workspace, bring, rows, sheet_first):
    sheet = {"roster.csv": "\n".join(["file,trainee,OSATS", *rows])}
    ann, bo = (
        {f"{who}.zip": zipped({"data/run.csv": plain(seed=seed)})}
        for seed, who in enumerate(["Ann", "Bo"])
    )
    for step in [sheet, ann, bo] if sheet_first else [ann, sheet, bo]:
        assert not bring(step).waiting
    found = [(trial.name, trial.trainee, trial.score.total) for trial in list_trials(workspace)]
    assert found == [("run", "Ann", 10), ("run (2)", "Bo", 28)]


def test_a_lone_row_for_another_folder_says_which(workspace, bring):
    report = bring({"Ann/run.csv": plain(), "roster.csv": "file,OSATS\nBo/run.csv,28"})
    assert "is for Bo/run, not here yet" in report.unmatched[0].reason
    assert list_trials(workspace)[0].score is None


@pytest.mark.parametrize("title", ["Error score", "Penalty score", "Total time"])
def test_a_column_in_which_more_is_worse_is_no_score(workspace, bring, title):
    report = bring({"run.csv": plain(), "roster.csv": f"trial,level,{title}\nrun,N,9"})
    assert list_trials(workspace)[0].score is None
    assert any(f"not used: {title}" in remark.reason for remark in report.applied)


def test_attempts_follow_the_numbers_in_names(workspace, bring):
    recordings = {f"Run_{number}.csv": plain(seed=number) for number in (1, 10, 2)}
    bring(recordings | {"roster.csv": "trial,trainee\nrun10,Ann\nrun-02,Ann\nRUN 1,Ann\n"})
    found = [(trial.name, trial.trainee, trial.attempt) for trial in list_trials(workspace)]
    assert found == [("Run_1", "Ann", 1), ("Run_2", "Ann", 2), ("Run_10", "Ann", 3)]


@pytest.mark.parametrize(("written", "stand_in"), [("utf-8", "Zo??"), ("cp850", "Zo?")])
def test_a_zip_that_does_not_say_how_its_names_are_written(bring, written, stand_in):
    content = zipped({f"{stand_in}.csv": plain()})
    content = content.replace(f"{stand_in}.csv".encode(), "Zoë.csv".encode(written))
    assert bring({"a.zip": content}).imported == ["Zoë"]
