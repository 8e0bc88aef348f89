"""Tell phases of motion apart frame by frame, and find the likeliest way through them."""

import numpy as np

from engine.arrays import Floats, Ints, compiled
from engine.motion.features import Singles
from engine.motion.structure_model import Chain, Discriminant

# The phases outside the task.
BEFORE, AFTER = 0, 1
# A frame that is not to be learned from.
UNKNOWN = -1
# Finite, so that a recording too short for any proper path still gets the least bad one.
NEVER = 1e-200

_FRAMES_PER_STATE = 3
_MOST_STATES = 2


class DiscriminantFitter:
    """Linear discriminants of one set of frames, quick to fit again as their phases change."""

    def __init__(self, features: Singles, shrinkage: float) -> None:
        self.features = features
        self.shrinkage = shrinkage
        self.products = (features.T @ features).astype(np.float64)

    def fit(self, phases: Ints, phase_count: int) -> Discriminant:
        """Gaussians with one shared covariance. A phase without frames is the average frame."""
        members = (phases == np.arange(phase_count)[:, None]).astype(np.float32)
        counts = members.sum(axis=1, keepdims=True)
        means = (members @ self.features).astype(np.float64) / (counts + 1)
        unknown = self.features[phases == UNKNOWN]
        scatter = self.products - unknown.T @ unknown - means.T @ (counts * means)
        covariance = scatter / max(counts.sum(), 1) + self.shrinkage * np.eye(len(scatter))
        weights = np.linalg.solve(covariance, means.T)
        return Discriminant(weights, -0.5 * np.sum(means.T * weights, axis=0))


def log_likelihoods(discriminant: Discriminant, features: Singles) -> Floats:
    """(frames, phases), up to a constant in each frame."""
    return features @ discriminant.weights.astype(np.float32) + discriminant.offsets


def build_chain(starts: Floats, moves: Floats, ends: Floats, dwell: Floats) -> Chain:
    """A chain from the weights of opening in, moving between and closing in each phase.

    `dwell` is each phase's mean length in frames. One state would make a single frame its
    likeliest length, so a long phase gets several in a row.
    """
    lengths = np.clip(dwell // _FRAMES_PER_STATE, 1, _MOST_STATES).astype(np.int64)
    phases = np.repeat(np.arange(len(dwell)), lengths)
    last = np.cumsum(lengths) - 1
    first = last - lengths + 1
    leaving = np.minimum(lengths / np.maximum(dwell, 1), 0.7)[phases]
    onward = np.eye(len(phases), k=1)
    onward[last] = 0
    onward[np.ix_(last, first)] = moves / np.maximum(moves.sum(axis=1, keepdims=True), NEVER)
    steps = np.diag(1 - leaving) + leaving[:, None] * onward
    return Chain(phases, *(np.log(p + NEVER) for p in (starts[phases], steps, ends[phases])))


def likeliest_phases(chain: Chain, evidence: Floats) -> Ints:
    """Viterbi's path through (frames, phases) of log evidence."""
    scores = np.ascontiguousarray(evidence[:, chain.phases])
    scores[0] += chain.starts
    scores[-1] += chain.ends
    # Most moves are impossible; staying always is possible, so every state has a way in.
    sources, targets = (
        np.ascontiguousarray(a) for a in np.nonzero(chain.moves > np.log(2 * NEVER))
    )
    came_from = np.zeros(scores.shape, dtype=np.int64)
    path = np.zeros(len(scores), dtype=np.int64)
    best = np.empty(len(chain.phases))
    _viterbi(scores, sources, targets, chain.moves[sources, targets], best, came_from, path)
    return chain.phases[path]


@compiled()
def _viterbi(
    scores: Floats,
    sources: Ints,
    targets: Ints,
    costs: Floats,
    best: Floats,
    came_from: Ints,
    path: Ints,
) -> None:
    frames, states = scores.shape
    for frame in range(1, frames):
        for state in range(states):
            best[state] = -np.inf
        for move in range(len(costs)):
            score = scores[frame - 1, sources[move]] + costs[move]
            if score > best[targets[move]]:
                best[targets[move]] = score
                came_from[frame, targets[move]] = sources[move]
        for state in range(states):
            scores[frame, state] += best[state]
    for state in range(states):
        if scores[frames - 1, state] > scores[frames - 1, path[frames - 1]]:
            path[frames - 1] = state
    for frame in range(frames - 1, 0, -1):
        path[frame - 1] = came_from[frame, path[frame]]
