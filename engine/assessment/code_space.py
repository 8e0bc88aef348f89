"""Trials as points among their codes, with the reference's region and the clusters they form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.assessment.coding_ranges import CODE_SPREAD
from engine.assessment.coding_result import Coding
from engine.assessment.reference_model import Reference
from engine.errors import Refusal

DIRECTIONS = 6  # of the all-channels view
MAX_CLUSTERS = 6
CLUSTER_SAMPLE = 600  # the points that the number of clusters is chosen on
WHOLE = 0.95  # a repetition with less coverage than this lacks a step

Unit = Literal["repetition", "trial"]


@dataclass(frozen=True, eq=False)
class Region:
    """The ellipsoid in which 95% of new repetitions of the reference's standard should fall."""

    centre: Floats  # (p,)
    axes: Floats  # (p, p); the region is centre + u @ axes for ‖u‖ ≤ 1

    def contains(self, points: Floats) -> Bools:
        return np.linalg.norm(np.linalg.solve(self.axes.T, (points - self.centre).T), axis=0) <= 1

    def boundary(self, steps: int = 32) -> Floats:
        """Points to draw: an interval (2, 1), an ellipse (steps, 2) or a mesh (steps, steps, 3)."""
        turn = np.linspace(0, 2 * np.pi, steps)
        if len(self.centre) == 1:
            unit = np.array([[-1.0], [1.0]])
        elif len(self.centre) == 2:
            unit = np.column_stack([np.cos(turn), np.sin(turn)])
        else:
            around, down = np.meshgrid(turn, turn / 2)
            ring = np.sin(down)
            unit = np.stack([ring * np.cos(around), ring * np.sin(around), np.cos(down)], axis=-1)
        return self.centre + unit @ self.axes


@dataclass(frozen=True, eq=False)
class CodeSpace:
    """There are always two axes or more: the residual joins a channel of under three atoms."""

    channel: str | None  # None for all channels together
    axis_names: tuple[str, ...]
    points: Floats  # (n, axes)
    trial_indices: Ints  # (n,), places in the codings given
    repetitions: Ints  # (n,), from 0; -1 where a point is a whole trial
    partial: Bools  # (n,); the repetition lacks a step, for which the reference's shape stands in
    reference_points: Floats  # (m, axes), the reference's repetitions, each held out
    # For all channels together only:
    explained: tuple[float, ...] = ()  # each axis's share of the variance

    def region(self, axes: Sequence[int]) -> Region | None:
        """The reference's region on one to three axes; None if it has too few repetitions."""
        from scipy.special import fdtri

        points = self.reference_points[:, list(axes)]
        n, p = points.shape
        if n < p + 3:
            return None
        values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
        squared_radius = p * (n * n - 1) / (n * (n - p)) * fdtri(p, n - p, 0.95)  # Hotelling's
        lengths = np.sqrt(np.maximum(values, CODE_SPREAD**2) * squared_radius)
        return Region(points.mean(axis=0), (vectors * lengths).T)


@dataclass(frozen=True, eq=False)
class Clusters:
    labels: Ints  # for each point; 0 is the largest cluster
    silhouette: float  # under about 0.25, the clusters are barely distinct

    def agreement(self, groups: Sequence[str | None]) -> float | None:
        """The adjusted Rand index with each point's level or trainee: 1 is the same, 0 chance."""
        from sklearn.metrics import adjusted_rand_score

        known = [i for i, group in enumerate(groups) if group is not None]
        if len({groups[i] for i in known}) < 2:
            return None
        return float(adjusted_rand_score([groups[i] for i in known], self.labels[known]))


def code_space(
    reference: Reference, codings: Sequence[Coding], channel: str | None, per: Unit = "repetition"
) -> CodeSpace:
    """One channel's codes or, with None, the principal directions of every channel's together.

    A trial's point is the mean of its repetitions. Whatever lacks the channel has no point.
    """
    if channel is not None and not len(reference.channel(channel).atoms):
        raise Refusal(f"The reference barely moves {channel}; choose another channel.")
    if not codings:
        raise Refusal("There are no trials to show; import some, or widen the selection.")
    names = reference.moving if channel is None else (channel,)
    columns = [
        (list(reference.channels).index(name), j)
        for name in names
        for j in range(len(reference.channels[name].atoms))
    ]
    c, j = np.transpose(columns)
    points = np.concatenate([coding.codes for coding in codings])[:, c, j]
    coverage = np.concatenate([coding.coverage for coding in codings])[:, c].max(axis=1)
    standard = reference.held_out.codes[:, c, j]
    axis_names = () if channel is None else reference.channels[channel].atom_names
    if channel is not None and len(columns) < 3:
        model = reference.channels[channel]
        residual = np.concatenate([coding.residual for coding in codings])
        points = np.column_stack([points, residual[:, c[0]]])
        standard = np.column_stack([standard, reference.held_out.residual[:, c[0]]])
        axis_names = (*axis_names, f"Residual ({model.unit})")

    counts = [len(coding.codes) for coding in codings]
    trials = np.repeat(np.arange(len(codings)), counts)
    repetitions = np.arange(len(trials)) - np.repeat(np.cumsum(counts) - counts, counts)
    kept = coverage > 0
    points, trials, repetitions, coverage = (
        values[kept] for values in (points, trials, repetitions, coverage)
    )
    usual = np.ma.masked_invalid(standard).mean(axis=0).filled(0.0)
    points = np.where(np.isnan(points), usual, points)
    standard = standard[np.isfinite(standard).any(axis=1) & (len(reference.trial_keys) > 1)]
    standard = np.where(np.isnan(standard), usual, standard)

    explained: tuple[float, ...] = ()
    if channel is None:
        centre, directions, explained = _principal_directions(points)
        points, standard = (points - centre) @ directions.T, (standard - centre) @ directions.T
        axis_names = tuple(f"Direction {i + 1}" for i in range(len(directions)))
    partial = coverage < WHOLE
    if per == "trial":
        trials, first = np.unique(trials, return_index=True)
        points = np.add.reduceat(points * coverage[:, None], first)
        points /= np.add.reduceat(coverage, first)[:, None]
        repetitions, partial = np.full(len(trials), -1), np.zeros(len(trials), dtype=bool)
    return CodeSpace(channel, axis_names, points, trials, repetitions, partial, standard, explained)


def discover_clusters(points: Floats) -> Clusters:
    """k-means, with the number of clusters that gives the best silhouette. It sees no labels."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances, silhouette_score

    sample = points[np.random.default_rng(0).permutation(len(points))[:CLUSTER_SAMPLE]]
    most = min(MAX_CLUSTERS, len(np.unique(sample, axis=0)) // 3)
    if most < 2:
        return Clusters(np.zeros(len(points), dtype=np.int64), 0.0)
    distances = pairwise_distances(sample)
    fits = [KMeans(k, n_init=4, random_state=0).fit(sample) for k in range(2, most + 1)]
    scores = [silhouette_score(distances, fit.labels_, metric="precomputed") for fit in fits]
    labels = fits[int(np.argmax(scores))].predict(points)
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    return Clusters(by_size.argsort()[labels], float(max(scores)))


def _principal_directions(points: Floats) -> tuple[Floats, Floats, tuple[float, ...]]:
    """The centre, the directions with a fixed sign, and their shares of the variance.

    Codes are in units of their channel's span already, so they are not standardised again.
    """
    centre = points.sum(axis=0) / max(len(points), 1)
    values, vectors = np.linalg.eigh((points - centre).T @ (points - centre))
    directions = vectors.T[::-1][:DIRECTIONS]
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    shares = np.maximum(values[::-1][:DIRECTIONS], 0) / (values.sum() or 1.0)
    return centre, directions * np.sign(largest), tuple(shares.tolist())
