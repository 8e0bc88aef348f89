"""Dual-sparse coding examined on one channel of a reference: its path, descent and rivals."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.assessment.reference import fit_channel, search_for
from engine.assessment.reference_curves import channel_matrix, complete, narrowed
from engine.assessment.reference_model import (
    SAMPLES,
    ChannelModel,
    ChannelSettings,
    Reference,
)
from engine.dualsparse.atoms import coherence, equal_boxes, matched_cosines, overlap
from engine.dualsparse.comparators import orthogonal_atoms, standard_atoms
from engine.dualsparse.emphasis import emphasise
from engine.dualsparse.floating import float_atoms
from engine.dualsparse.selection import Candidate, relative_error
from engine.errors import Refusal
from engine.progress import Progress, silent

PAPER_START = 10
PAPER_GAMMA = 0.5
SEEDS = 10
MAX_LEFT_OUT = 10


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Some atoms, and how they do on the reference's curves."""

    name: str
    atoms: Floats  # (k, SAMPLES)
    error: float  # ‖X − CD‖ / ‖X‖
    coherence: float  # µ
    overlap: float  # µ⁺


@dataclass(frozen=True, eq=False)
class Path:
    """What each product αβ gives (the paper's Table I)."""

    products: Floats
    atom_counts: Ints
    errors: Floats
    overlaps: Floats


@dataclass(frozen=True, eq=False)
class TradeOff:
    searched: Path  # from as many parts as atoms were asked for
    from_ten_boxes: Path  # the paper's start, with atoms left to vanish


@dataclass(frozen=True, eq=False)
class Convergence:
    """After each iteration (the paper's Figure 8d)."""

    objective: Floats
    atom_penalty: Floats  # ‖D‖₁
    atom_counts: Ints
    overlaps: Floats


@dataclass(frozen=True)
class ShiftRule:
    """What one way of choosing shifts does to the reference's repetitions."""

    name: str
    residual_cut: float  # the share by which the mean residual falls
    worse: float  # the share of repetitions whose lasso objective rises


@dataclass(frozen=True, eq=False)
class Stability:
    """Cosines of the atoms with their partners after learning again; 0 for one that is lost."""

    seeds: Floats  # (SEEDS, k), from a start disturbed at random
    left_out: Floats  # (trials, k), without one reference trial


def refit(reference: Reference, channel: str, settings: ChannelSettings) -> ChannelModel:
    """The channel as it would be under other settings; the reference is not changed.

    To keep it, learn again with `reference.settings.changed(channel, settings)`, which gives
    these same atoms. The functions below take the result, and the same settings.
    """
    model = reference.channel(channel)
    if model.still:
        raise Refusal(f"The reference barely moves {channel}; choose another channel.")
    return fit_channel(model, settings)


def trade_off(model: ChannelModel, settings: ChannelSettings) -> TradeOff:
    """Of the settings, only the number of atoms counts."""
    search = search_for(model, settings)
    return TradeOff(
        _path(search.path(search.products)),
        _path([search.descend(equal_boxes(PAPER_START, SAMPLES), p) for p in search.products]),
    )


def in_use(model: ChannelModel) -> Path:
    """The model's own atoms, as one point beside the paths."""
    return _path([Candidate(_product(model), model.atoms, model.error, model.overlap)])


def convergence(
    model: ChannelModel, settings: ChannelSettings, from_ten_boxes: bool = False
) -> Convergence:
    """A descent at the model's αβ: from the mean curve's parts, or the paper's from ten boxes."""
    search, product = search_for(model, settings), _product(model)
    start = equal_boxes(PAPER_START, SAMPLES) if from_ten_boxes else search.start
    fit = search.fit(start, product, keep_history=True)
    return Convergence(
        fit.objective,
        np.abs(fit.history).sum(axis=(1, 2)),
        fit.history.any(axis=2).sum(axis=1),
        np.array([overlap(atoms) for atoms in fit.history]),
    )


def rival_dictionaries(model: ChannelModel, n_atoms: int = PAPER_START) -> list[Dictionary]:
    """Standard and orthogonal dictionary learning from `n_atoms` boxes.

    They are fitted to the same emphasised curves as the model, each at the size of a real one.
    """
    start, count = equal_boxes(n_atoms, SAMPLES), len(model.atoms)
    training = emphasise(channel_matrix(model), count) * np.sqrt(count)
    return [
        _dictionary(name, learn(training, start, model.alpha), model)
        for name, learn in (("Standard", standard_atoms), ("Orthogonal", orthogonal_atoms))
    ]


def own_dictionary(model: ChannelModel) -> Dictionary:
    return _dictionary("Dual-sparse", model.atoms, model)


def compare_shift_rules(model: ChannelModel, curves: Floats | None = None) -> list[ShiftRule]:
    """The lasso's objective beside Equation 12, on levelled curves; by default the reference's."""
    curves = model.curves if curves is None else curves
    matrix = complete(curves[np.isfinite(curves).any(axis=1)], model.typical) / model.code_unit

    def outcome(limits: Ints, gamma: float | None) -> tuple[Floats, Floats]:
        codes, _, fitted = float_atoms(matrix, model.atoms, limits, model.alpha, gamma)
        residual = np.linalg.norm(matrix - fitted, axis=1)
        return residual, residual**2 / 2 + model.alpha * np.abs(codes).sum(axis=1)

    residual, objective = outcome(np.zeros_like(model.shift_limits), None)
    gamma = PAPER_GAMMA if model.gamma is None else model.gamma
    rules = []
    for name, weight in (("Lasso objective", None), ("Equation 12", gamma)):
        new_residual, new_objective = outcome(model.shift_limits, weight)
        cut = 1 - new_residual.mean() / residual.mean()
        rules.append(ShiftRule(name, float(cut), float(np.mean(new_objective > objective + 1e-9))))
    return rules


def stability(
    reference: Reference,
    model: ChannelModel,
    settings: ChannelSettings,
    progress: Progress = silent,
) -> Stability:
    """Repeat the whole search, choice of αβ included, from other starts and on fewer trials."""
    keys = reference.trial_keys[: MAX_LEFT_OUT if len(reference.trial_keys) > 1 else 0]
    searches = [search_for(model, settings, seed) for seed in range(SEEDS)]
    searches += [search_for(narrowed(model, reference.others(key)), settings) for key in keys]
    cosines = []
    for done, search in enumerate(searches):
        progress(done / len(searches), "Learning the atoms again")
        cosines.append(matched_cosines(model.atoms, search.choose(settings.product).atoms))
    return Stability(np.array(cosines)[:SEEDS], np.array(cosines)[SEEDS:])


def _dictionary(name: str, atoms: Floats, model: ChannelModel) -> Dictionary:
    error = relative_error(channel_matrix(model), atoms, model.alpha)
    return Dictionary(name, atoms, error, coherence(atoms), overlap(atoms))


def _product(model: ChannelModel) -> float:
    return model.alpha * model.beta


def _path(candidates: list[Candidate]) -> Path:
    columns = zip(*((c.product, len(c.atoms), c.error, c.overlap) for c in candidates), strict=True)
    return Path(*map(np.array, columns))
