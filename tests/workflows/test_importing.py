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
from engine.workflows.jobs import Jobs
from tests.readers import files
from tests.readers.files import ARMS, ROSTER, assert_is_motion, jigsaws, plain, write, zipped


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


def test_a_killed_command_is_reported_and_can_be_run_again(run, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Batch, "take", Mock(side_effect=KeyboardInterrupt))
        assert run("import", write(tmp_path, "one.csv", plain()), "--task", "Pegs")[0] == 1
    with closing(Workspace(tmp_path / "by command")) as own, closing(Jobs(own)) as jobs:
        assert [job.state for job in jobs.list(own)] == ["interrupted"]
        assert run("import", tmp_path / "one.csv", "--task", "Pegs")[1]["imported"] == ["one"]
        assert [job.state for job in jobs.list(own) if not job.dismissed] == ["done"]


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


@pytest.mark.parametrize(("written", "stand_in"), [("utf-8", "Zo??"), ("cp850", "Zo?")])
def test_a_zip_that_does_not_say_how_its_names_are_written(bring, written, stand_in):
    content = zipped({f"{stand_in}.csv": plain()})
    content = content.replace(f"{stand_in}.csv".encode(), "Zoë.csv".encode(written))
    assert bring({"a.zip": content}).imported == ["Zoë"]
