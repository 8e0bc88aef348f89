import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from sqlalchemy import select, update

from engine.cli import analysis
from engine.errors import Refusal
from engine.motion.trial import Gesture
from engine.store.tables import ModelRow, RatingRow, TrialRow
from engine.store.workspace import Workspace
from engine.workflows import assessing, deleting, demo, editing, learning, models, skill, upkeep
from engine.workflows.catalogue import list_tasks, list_trials, trial_info
from engine.workflows.summaries import assessment_summary
from engine.workflows.tracking import learning_curves
from tests.department.support import command, store_trial

TASK = "Simulated suturing"


def reference_and_other(workspace):
    chosen = models.model_records(workspace)[TASK].reference_ids
    trials = list_trials(workspace, TASK)
    return trial_info(workspace, chosen[0]), next(t for t in trials if t.id not in chosen)


def summary_text(workspace, trial):
    return json.dumps({**assessment_summary(workspace, trial), "model": None}, default=str)


class Queue(list):
    def submit(self, workspace, kind, **arguments):
        self.append((kind, arguments))


def test_the_same_input_gives_the_same_assessment_also_after_a_restart(demo_workspace):
    trial = list_trials(demo_workspace, TASK)[0]
    before = summary_text(demo_workspace, trial)
    learning.learn(demo_workspace, TASK)
    reopened = Workspace(demo_workspace.root)
    assert summary_text(reopened, trial) == before
    reopened.close()


def test_a_model_says_when_and_why_it_is_out_of_date(demo_workspace):
    workspace = demo_workspace
    used, other = reference_and_other(workspace)
    editing.edit_trials(workspace, "date", "2020-01-02", {used.id: used.date})
    assert models.out_of_date(workspace, TASK) is None
    editing.correct_structure(workspace, other.id, other.stamp, [Gesture(1.0, 9.0, "G3")])
    assert "boundaries" in models.out_of_date(workspace, TASK)
    editing.correct_structure(workspace, other.id, trial_info(workspace, other.id).stamp)
    assert models.out_of_date(workspace, TASK) is None
    deleting.move_to_bin(workspace, "trial", [used.id])
    assert "reference trials" in models.out_of_date(workspace, TASK)
    deleting.restore_from_bin(workspace, "trial", [used.id])
    assert models.out_of_date(workspace, TASK) is None


def test_changing_one_trial_leaves_the_other_assessments_standing(demo_workspace):
    _, other = reference_and_other(demo_workspace)
    assert assessing.unassessed(demo_workspace, TASK) == []
    editing.correct_structure(demo_workspace, other.id, other.stamp, [Gesture(1.0, 9.0, "G3")])
    assert [trial.id for trial in assessing.unassessed(demo_workspace, TASK)] == [other.id]
    assert assessing.assess_trial(demo_workspace, other.id).structure.source == "corrected"


def test_emptying_the_bin_removes_files_and_models_but_not_the_mentors_choice(demo_workspace):
    workspace = demo_workspace
    trials = list_trials(workspace, TASK)
    learning.learn(workspace, TASK, reference_ids=[trial.id for trial in trials[:3]])
    files = len(list(workspace.files.kept.iterdir()))
    deleting.move_to_bin(workspace, "trial", [trials[0].id])
    deleting.empty_bin(workspace)
    assert len(list(workspace.files.kept.iterdir())) == files - 2  # its motion and its labels
    assert not models.is_learned(workspace, TASK)
    assert skill.load_skill(workspace, TASK) is None
    upkeep.catch_up(workspace, queue := Queue())
    assert queue == [("learn", {"task": TASK, "reference_ids": [t.id for t in trials[1:3]]})]


def test_the_command_keeps_a_mentors_choice_until_told_to_drop_it(demo_workspace, monkeypatch):
    asked = []
    monkeypatch.setattr(analysis, "run_job", lambda _, kind, **given: asked.append(given))
    _, other = reference_and_other(demo_workspace)
    learning.learn(demo_workspace, TASK, reference_ids=[other.id])
    for options in ((), ("--automatic",)):
        assert command(demo_workspace.root, "learn", TASK, *options).exit_code == 0
    assert [given for given in asked if "settings" in given] == [
        {"task": TASK, "settings": None, "reference_ids": [other.id]},
        {"task": TASK, "settings": {}},
    ]


def test_experts_taken_for_want_of_scores_give_way_when_scores_arrive(demo_workspace):
    workspace = demo_workspace
    learning.learn(workspace, TASK, rule="experts")
    assert models.same_choice(workspace, TASK) == {"rule": "experts"}
    with workspace.read() as session:
        ratings = list(session.scalars(select(RatingRow.id)))
    deleting.move_to_bin(workspace, "rating", ratings)
    learning.learn(workspace, TASK, rule="experts")
    assert models.same_choice(workspace, TASK) == {"rule": "experts"}  # asked for, so they stay
    learning.learn(workspace, TASK)
    assert models.model_records(workspace)[TASK].rule == "experts"
    deleting.restore_from_bin(workspace, "rating", ratings)
    assert "best-rated" in models.out_of_date(workspace, TASK)
    assert models.same_choice(workspace, TASK) == {}


def test_a_model_of_another_version_is_learned_again(demo_workspace):
    with demo_workspace.write() as session:
        session.execute(update(ModelRow).filter_by(task=TASK).values(version=0, packed=b"other"))
    name = list_trials(demo_workspace, TASK)[0].name
    result = command(demo_workspace.root, "assess", name, "--json")
    assert len(json.loads(result.stdout)[0]["repetitions"]) == 4


def test_a_trial_from_another_device_is_not_compared(demo_workspace):
    used, other = reference_and_other(demo_workspace)
    with demo_workspace.write() as session:
        session.execute(update(TrialRow).filter_by(id=other.id).values(device="Another rig"))
    with pytest.raises(Refusal, match="another device"):
        assessing.assess_trial(demo_workspace, other.id)
    with pytest.raises(Refusal, match="another device"):
        learning.learn(demo_workspace, TASK, reference_ids=[used.id, other.id])
    assert other.id in [
        trial.id for trial, _ in assessing.load_cohort(demo_workspace, TASK).left_out
    ]


def test_a_trial_moved_to_another_trainee_gets_no_estimate_from_a_fold_that_saw_it(demo_workspace):
    trial = list_trials(demo_workspace, TASK)[0]
    assert skill.estimate(demo_workspace, trial.id).level is not None
    editing.edit_trials(demo_workspace, "trainee", "Sim B", {trial.id: trial.trainee})
    assert not skill.is_current(demo_workspace, TASK)
    assert skill.estimate(demo_workspace, trial.id).level is None


def test_an_edit_does_not_overwrite_someone_elses(demo_workspace):
    first, second = list_trials(demo_workspace, TASK)[:2]
    editing.edit_trials(demo_workspace, "attempt", 7, {second.id: second.attempt})
    with pytest.raises(Refusal, match="meanwhile"):
        editing.edit_trials(demo_workspace, "attempt", 8, {first.id: 1, second.id: second.attempt})
    assert [trial_info(demo_workspace, t.id).attempt for t in (first, second)] == [1, 7]


def test_the_demo_never_mixes_with_real_trials_and_goes_without_a_trace(demo_workspace):
    real = store_trial(demo_workspace, "real", "Sim A")
    assert len({t.trainee_id for t in list_trials(demo_workspace) if t.trainee == "Sim A"}) == 2
    with pytest.raises(Refusal, match="never mixed"):
        editing.edit_trials(demo_workspace, "task", TASK.upper(), {real: "Suturing"})
    demo.remove_demo(demo_workspace)
    assert list_tasks(demo_workspace) == ["Suturing"]
    assert len(list(demo_workspace.files.kept.iterdir())) == 1
    assert not demo.is_due(demo_workspace)


def test_the_commands_follow_the_contract(demo_workspace):
    def printed(*words):
        result = command(demo_workspace.root, *words, "--json")
        assert result.exit_code == 0, result.output
        assert command(demo_workspace.root, *words).stdout.count("imulated") > 0
        return json.loads(result.stdout)

    names = [trial["name"] for trial in printed("trials", TASK) if trial["trainee"] == "Sim C"]
    assert printed("learn", TASK, "--reference", "sim c")["reference"] == names
    (found,) = printed("assess", names[0])
    assert {"name", "gestures", "repetitions", "moments", "metrics", "skill"} <= found.keys()
    assert {"codes", "shifts", "residual"} <= found["repetitions"][0]["channels"][
        "right.roll"
    ].keys()
    assert {"level", "score", "score_interval", "trusted"} <= found["skill"].keys()
    rows = printed("validate", TASK, "--hold-out", "attempt")["trials"]
    assert len(rows) == 12
    assert {"name", "level", "predicted_level", "score", "predicted_score"} <= rows[0].keys()


@pytest.mark.parametrize(
    "words", [("assess", "Nothing"), ("learn", "Nothing"), ("export", "Nothing")]
)
def test_a_refusal_is_one_sentence_on_standard_error(workspace, words):
    result = command(workspace.root, *words, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "“Nothing”" in result.stderr
    assert result.stderr.count("\n") == 1


def test_pages_that_ask_together_assess_each_trial_once(demo_workspace, monkeypatch):
    learning.learn(demo_workspace, TASK)
    counting = Mock(wraps=assessing.assess)
    monkeypatch.setattr(assessing, "assess", counting)
    with ThreadPoolExecutor(3) as pages:
        list(pages.map(lambda _: assessing.load_cohort(demo_workspace, TASK, 60), range(3)))
    assert counting.call_count == len(list_trials(demo_workspace, TASK))


def test_a_page_does_not_wait_for_the_rest_of_a_large_cohort(demo_workspace, monkeypatch):
    learning.learn(demo_workspace, TASK)
    first, *rest = list_trials(demo_workspace, TASK)
    assessing.assess_trial(demo_workspace, first.id)
    monkeypatch.setattr(assessing, "SMALL_COHORT", len(rest))
    assert assessing.load_cohort(demo_workspace, TASK).waiting == len(rest)


def test_a_trial_without_a_task_is_told_to_get_one(workspace):
    store_trial(workspace, "mystery", "Unknown", task="Unassigned")
    assert "--task" in command(workspace.root, "assess", "mystery").stderr


def test_the_distances_band_reaches_as_far_as_the_references_own_trials(demo_workspace):
    cohort = assessing.load_cohort(demo_workspace, TASK, patience_s=60)
    reference = cohort.learned.record.reference_ids
    own = [one.assessment.trial.deviation() for one in cohort.assessed if one.trial.id in reference]
    curve = learning_curves(demo_workspace, cohort, cohort.assessed)["deviation"]
    assert curve.band.high == max(own) < max(curve.values)
    assert curve.mark is None
