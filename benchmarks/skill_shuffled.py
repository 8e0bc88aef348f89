"""How often shuffled labels earn a verdict: `python -m benchmarks.skill_shuffled [RUNS]`.

Features are measured once, with the true labels' reference. The scaling, SDL2, the regression and
the gates are refitted for every shuffle, with each trainee left out.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.real_data import TASKS
from benchmarks.skill import OSATS, cleaned_trials
from benchmarks.tables import print_columns
from engine.assessment.skill.descriptors import learn_scaling
from engine.assessment.skill.folds import fit_fold, level_model, predict, score_model
from engine.assessment.skill.observing import Observer
from engine.assessment.skill.trust import level_trust, score_trust
from engine.assessment.skill.validation import level_figures, outcome, score_figures
from engine.motion.repetitions import learn_cycle
from engine.motion.structure import StructureModel
from engine.motion.trial import Trial
from engine.motion.turns import by_trainee
from engine.progress import silent


def among_trials(trials: Sequence[Trial], random: np.random.Generator) -> list[Trial]:
    donors = [trials[at] for at in random.permutation(len(trials))]
    return [replace(t, level=d.level, score=d.score) for t, d in zip(trials, donors, strict=True)]


def among_trainees(trials: Sequence[Trial], random: np.random.Generator) -> list[Trial]:
    """The harder case: each person's labels stay together, so chance has only eight draws."""
    people = list(by_trainee(trials).values())
    donors = [people[at] for at in random.permutation(len(people))]
    return [
        replace(trial, level=donor[0].level, score=donor[turn % len(donor)].score)
        for own, donor in zip(people, donors, strict=True)
        for turn, trial in enumerate(own)
    ]


def measure(task: str, runs: int) -> dict[str, str]:
    trials = [trial for trial in cleaned_trials(task) if trial.score]
    observer, structure = Observer(), StructureModel(learn_cycle([t.gestures for t in trials]))
    template = fit_fold(trials, structure, OSATS, observer, silent)
    seen = {t.key: observer.observe(t, structure, template.reference) for t in trials}

    def verdicts(shuffled: list[Trial]) -> tuple[bool, bool]:
        rows = []
        for trainee, own in by_trainee(shuffled).items():
            others = [(trial, seen[trial.key]) for trial in shuffled if trial.trainee != trainee]
            scaling = learn_scaling([observation.covariance for _, observation in others])
            fold = replace(
                template,
                scaling=scaling,
                level=level_model(others, scaling),
                score=score_model(others, scaling, OSATS),
            )
            rows += [outcome(fold, trial, predict(fold, seen[trial.key]))[0] for trial in own]
        return (
            level_trust(shuffled, level_figures(rows)).trusted,
            score_trust(shuffled, score_figures(rows)).trusted,
        )

    random, column = np.random.default_rng(0), {}
    for name, shuffle in (("trials", among_trials), ("trainees", among_trainees)):
        given = np.array([verdicts(shuffle(trials, random)) for _ in range(runs)])
        column[f"labels shuffled among {name}: runs with a verdict"] = (
            f"{given.any(axis=1).sum()} of {runs} (level {given[:, 0].sum()}, "
            f"score {given[:, 1].sum()})"
        )
    return column


if __name__ == "__main__":
    print_columns({task: measure(task, int(sys.argv[1]) if sys.argv[1:] else 10) for task in TASKS})
