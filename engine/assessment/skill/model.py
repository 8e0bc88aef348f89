"""The stored skill model of a task: its folds, its evidence and what it shows of the levels."""

from dataclasses import dataclass

from engine.arrays import Floats, Ints
from engine.assessment.reference_model import Reference
from engine.assessment.skill.evidence import HoldOut, Trust, Validation
from engine.motion.structure_model import StructureModel
from engine.motion.trial import Level
from engine.tensor.dictionary import TensorDictionary


@dataclass(frozen=True)
class ScoreLimits:
    """The lowest and highest that a rubric allows. Estimates and intervals stay within them."""

    total: tuple[float, float]
    item: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Scaling:
    """The signals that a cohort has, as indices into `descriptors.SIGNALS`, and their spreads."""

    signals: Ints
    spreads: Floats


@dataclass(frozen=True, eq=False)
class LevelModel:
    levels: tuple[Level, ...]
    dictionary: TensorDictionary
    usual_times: Floats  # each level's median time, for the duration-only baseline


@dataclass(frozen=True, eq=False)
class Regression:
    """The first axis of `means`, `weights` and `offsets` is the total, then the items."""

    centres: Floats  # (features,); NaN for a feature that the rated trials lack
    spreads: Floats
    means: Floats
    weights: Floats  # points for one spread of each feature
    styles: Floats  # (trainees, d, d), each rated trainee's mean descriptor
    offsets: Floats  # points by which each of them was rated above what the features say


@dataclass(frozen=True, eq=False)
class ScoreModel:
    items: tuple[str, ...]
    regression: Regression
    margins: Floats  # half the width of each 80% interval; NaN if it cannot be calibrated
    limits: ScoreLimits | None
    duration_line: Floats  # slope and intercept of the total on log time, the baseline


@dataclass(frozen=True, eq=False)
class Fold:
    """Everything that a prediction depends on, fitted to some trials and to nothing else."""

    seen_trials: tuple[str, ...]
    structure: StructureModel
    reference: Reference | None
    scaling: Scaling
    fewest_repetitions: int  # that nearly all of its trials have
    level: LevelModel | None
    score: ScoreModel | None


@dataclass(frozen=True, eq=False)
class Styles:
    """Each trainee's mean descriptor. No level or score goes into a distance."""

    scaling: Scaling
    trainees: tuple[str, ...]
    levels: tuple[Level | None, ...]
    descriptors: Floats
    usual_distance: float


@dataclass(frozen=True)
class Coupling:
    """The correlation of one signal of the left hand with one of the right."""

    left: str
    right: str
    by_level: dict[str, float]  # the mean over each level's trainees
    separation: float  # the share of its variance among trainees that lies between levels
    clear: bool  # beyond what the best coupling reaches with the levels shuffled
    text: str


@dataclass(frozen=True, eq=False)
class LevelMaps:
    """SDL2's atoms as correlation maps, whose rows and columns are `signals`."""

    signals: tuple[str, ...]
    atoms: dict[str, Floats]  # by level: (atoms, d, d)
    means: dict[str, Floats]  # by level: (d, d)
    couplings: tuple[Coupling, ...]  # those that best set the levels apart come first


@dataclass(frozen=True, eq=False)
class SkillModel:
    rubric: str | None
    folds: tuple[Fold, ...]  # the first is for new trainees; each of the rest leaves some out
    fold_of: dict[str, int]  # by trainee, for those who have a level or a score
    by_trainee: Validation
    by_attempt: Validation
    level_trust: Trust
    score_trust: Trust
    trusted_items: tuple[str, ...]
    styles: Styles
    maps: LevelMaps | None

    def validation(self, hold_out: HoldOut) -> Validation:
        return self.by_trainee if hold_out == "trainee" else self.by_attempt
