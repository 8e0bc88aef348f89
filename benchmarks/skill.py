"""Level and score on JIGSAWS under both protocols: `python -m benchmarks.skill [TASK]...`."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.real_data import TASKS, jigsaws_trials
from benchmarks.tables import print_columns
from engine.assessment.skill.descriptors import descriptor, learn_scaling
from engine.assessment.skill.estimating import estimate_skill
from engine.assessment.skill.evidence import Figure, HoldOut
from engine.assessment.skill.fitting import fit_skill
from engine.assessment.skill.model import ScoreLimits, SkillModel
from engine.assessment.skill.observing import Observer
from engine.assessment.skill.validation import score_figures
from engine.motion.cleaning import clean
from engine.motion.structure import StructureModel
from engine.motion.trial import Trial
from engine.store.packing import pack
from engine.tensor.matrices import map_eigenvalues

OSATS = ScoreLimits(total=(6, 30), item=(1, 5))


def cleaned_trials(task: str) -> list[Trial]:
    recordings = {trial: clean(trial.recording) for trial in jigsaws_trials(task)}
    return [replace(trial, load=lambda r=cleaned: r) for trial, cleaned in recordings.items()]


def shown(figure: Figure | None, form: str = ".2f") -> str:
    if figure is None:
        return "–"
    return f"{figure.value:{form}} ({figure.low:{form}} to {figure.high:{form}})"


def logistic_accuracy(trials: Sequence[Trial], hold_out: HoldOut) -> float:
    """The peer: logistic regression on the logarithms of the same descriptors."""
    raw = [Observer().observe(trial, StructureModel(), None).covariance for trial in trials]
    levels = np.array([trial.level for trial in trials])
    groups = np.array([getattr(trial, hold_out) for trial in trials])
    right = 0
    for group in np.unique(groups):
        out = groups == group
        scaling = learn_scaling(np.array(raw)[~out])
        rows = map_eigenvalues(np.log, np.array([descriptor(scaling, each) for each in raw]))
        rows = rows.reshape(len(rows), -1)
        peer = LogisticRegression(C=100, max_iter=2000).fit(rows[~out], levels[~out])
        right += np.sum(peer.predict(rows[out]) == levels[out])
    return right / len(trials)


def protocol(model: SkillModel, rated: Sequence[Trial], hold_out: HoldOut) -> dict[str, str]:
    validation = model.validation(hold_out)
    level, score = validation.level, validation.score
    rows = {
        "level by SDL2": shown(level.accuracy),
        "level by logistic regression": f"{logistic_accuracy(rated, hold_out):.2f}",
        "level by duration alone": shown(level.duration_accuracy),
        "largest class": f"{level.largest_class:.2f}",
        "expert or not": shown(level.expert_accuracy),
        "always “not an expert”": f"{level.expert_largest_class:.2f}",
        "score ρ": shown(score.rho),
        "score ρ by duration alone": shown(score.duration_rho),
        "score error, points": shown(score.error, ".1f"),
        "error of the mean score": shown(score.mean_error, ".1f"),
        "error below the mean's": shown(score.gain, ".0%"),
    }
    return {f"{hold_out} left out: {name}": text for name, text in rows.items()}


def without_transcriptions(model: SkillModel, rated: Sequence[Trial]) -> dict[str, str]:
    """The same trials as a mentor would upload them, by stored folds that never saw the trainee."""
    started = time.process_time()
    estimates = {t.key: estimate_skill(model, replace(t, gestures=())) for t in rated}
    seconds = (time.process_time() - started) / len(rated)
    score = score_figures(
        [replace(r, predicted_score=estimates[r.key].score.value) for r in model.by_trainee.trials]
    )
    return {
        "gestures recognised: score ρ": shown(score.rho),
        "gestures recognised: error below the mean's": shown(score.gain, ".0%"),
        "gestures recognised: trials given a score verdict": (
            f"{sum(e.score_trust.trusted for e in estimates.values())} of {len(rated)}"
        ),
        "one estimate, CPU": f"{seconds * 1000:.0f} ms",
    }


def measure(task: str) -> dict[str, str]:
    trials = cleaned_trials(task)
    rated = [trial for trial in trials if trial.score]
    started, clock = time.process_time(), time.perf_counter()
    model = fit_skill(trials, limits=OSATS)
    cost = f"{time.process_time() - started:.0f} s / {time.perf_counter() - clock:.0f} s"
    covered = [figures.coverage for figures in model.by_trainee.items.values()]
    verdicts = {"level": model.level_trust, "score": model.score_trust}
    return {
        **protocol(model, rated, "attempt"),
        **protocol(model, rated, "trainee"),
        "80% interval covers, total": f"{model.by_trainee.score.coverage:.0%}",
        "80% interval covers, items": f"{min(covered):.0%} to {max(covered):.0%}",
        "verdicts": ", ".join(name for name, trust in verdicts.items() if trust.trusted) or "none",
        "items with a verdict": f"{len(model.trusted_items)} of {len(covered)}",
        **without_transcriptions(model, rated),
        "fit, CPU / elapsed": cost,
        "stored size": f"{len(pack(model)) / 1e6:.0f} MB",
    }


if __name__ == "__main__":
    print_columns({task: measure(task) for task in sys.argv[1:] or TASKS})
