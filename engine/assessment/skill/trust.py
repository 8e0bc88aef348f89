"""Decide whether validation, with each trainee left out, supports a verdict, and say why."""

from collections.abc import Sequence

from engine.assessment.skill.evidence import LevelFigures, ScoreFigures, Trust
from engine.motion.trial import LEVELS, Trial

# Together, the two gates must let shuffled labels through at most once in twenty. Leaving a
# trainee out biases estimates against their labels, so each passes fewer than its nominal share.
LEVEL_CHANCE, SCORE_CHANCE = 0.02, 0.05
# A lead must also be worth having, which in a large cohort is the harder condition.
LEVEL_LEAD, LEAST_ACCURACY, SCORE_GAIN = 0.15, 2 / 3, 0.15
FEWEST_SCORED_TRAINEES = 4

_MORE_LEVELS = "Add more trainees of each level; new people help more than new attempts."
_MORE_SCORES = (
    "Rate trials of more trainees, from the weakest to the best; new people help more than new "
    "attempts, and a second rater steadies the scores."
)


def level_trust(trials: Sequence[Trial], figures: LevelFigures | None) -> Trust:
    members = {level: {t.trainee for t in trials if t.level == level} for level in LEVELS}
    members = {level: people for level, people in members.items() if people}
    if not members:
        return Trust(
            False,
            "No trial of this task has a stated level, so there is nothing to learn levels from.",
            "Give each trainee's level on the Trials page.",
        )
    if len(set().union(*members.values())) == 1:
        return Trust(
            False,
            "Only one trainee has a level, so a level cannot be told from that person's style.",
            _MORE_LEVELS,
        )
    if len(members) == 1:
        return Trust(
            False,
            f"Every trainee with a level is {_one(next(iter(members)))}, so there are no levels "
            "to tell apart.",
            "Add trials by trainees of another level.",
        )
    if lone := [level for level, people in members.items() if len(people) == 1]:
        return Trust(
            False,
            f"There is only {' and '.join(f'one {level}' for level in lone)}, and a level with a "
            "single member cannot be told from that person's style.",
            f"Add trials by at least {' and '.join(f'one more {level}' for level in lone)}.",
        )
    if not figures:
        return Trust(
            False,
            "The trials with levels share too few signals to be compared.",
            "Add trials that record the same hands and signals.",
        )
    accuracy = figures.accuracy.value
    found = (
        f"For trainees it had not seen, the level was right in {accuracy:.0%} of {figures.trials} "
        f"trials; always naming the most common level gives {figures.largest_class:.0%}."
    )
    if accuracy < figures.largest_class + LEVEL_LEAD:
        return Trust(False, f"{found} That is not clearly better.", _MORE_LEVELS)
    if figures.chance > LEVEL_CHANCE:
        return Trust(False, f"{found} {_luck(figures.trainees)}", _MORE_LEVELS)
    if accuracy < LEAST_ACCURACY:
        return Trust(False, f"{found} That is wrong too often for a verdict.", _MORE_LEVELS)
    return Trust(True, found)


def score_trust(trials: Sequence[Trial], figures: ScoreFigures | None) -> Trust:
    totals = {trial.score.total for trial in trials if trial.score}
    people = len({trial.trainee for trial in trials if trial.score})
    if not totals:
        return Trust(
            False,
            "No trial of this task has a score, so there is nothing to learn scores from.",
            f"Rate trials of {FEWEST_SCORED_TRAINEES} or more trainees, or import their scores.",
        )
    if people < FEWEST_SCORED_TRAINEES or not figures:
        who = "one trainee has" if people == 1 else f"{people} trainees have"
        return Trust(
            False,
            f"Only {who} scores, too few to check an estimate on someone new.",
            f"Rate trials of at least {FEWEST_SCORED_TRAINEES} trainees; eight or more is better.",
        )
    if len(totals) == 1:
        return Trust(
            False,
            "Every rated trial has the same score, so there is nothing to learn.",
            _MORE_SCORES,
        )
    found = (
        f"For trainees it had not seen, the score was off by {figures.error.value:.1f} points on "
        f"average over {figures.trials} trials; always giving the mean score is off by "
        f"{figures.mean_error.value:.1f}."
    )
    if beats_the_mean(figures):
        return Trust(True, found)
    if figures.gain.value < SCORE_GAIN:
        return Trust(False, f"{found} That is not clearly better.", _MORE_SCORES)
    return Trust(False, f"{found} {_luck(figures.trainees)}", _MORE_SCORES)


def beats_the_mean(figures: ScoreFigures) -> bool:
    return (
        figures.trainees >= FEWEST_SCORED_TRAINEES
        and figures.gain.value >= SCORE_GAIN
        and figures.chance <= SCORE_CHANCE
    )


def _luck(trainees: int) -> str:
    return f"With {trainees} trainees, that lead could be luck."


def _one(level: str) -> str:
    return f"{'a' if level == 'novice' else 'an'} {level}"
