"""A perceptron with one hidden layer, trained in a fraction of a second.

scikit-learn's has neither dropout nor mixing, without which it learns the few people it has seen.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.motion.features import Singles
from engine.motion.structure_model import Network
from engine.progress import Progress

_HIDDEN = 128
_BATCH = 256
_RATE = 4e-3
_WARM_UP = 20
_NOISE = 0.5
_DROPOUT = 0.3
_MIXING = 0.3  # the most of another row that is blended in (Zhang et al. 2018)
_DOUBT = 0.02  # the share of each target that is spread over all phases


def train_network(
    features: Singles, phases: Ints, phase_count: int, steps: int, progress: Progress
) -> Network:
    """Minimise cross-entropy with Adam. The same input gives the same weights."""
    random, single, width = np.random.default_rng(0), np.float32, features.shape[1]
    # A few columns at a time, since `std` copies what it is given.
    spread = np.concatenate([part.std(axis=0) for part in np.array_split(features, 8, axis=1)])
    spread += single(1e-3)
    targets = ((1 - _DOUBT) * np.eye(phase_count) + _DOUBT / phase_count).astype(single)
    # Drawing afresh for each batch would take longer than the training, so batches share a pool.
    noise = _NOISE * random.standard_normal((8 * _BATCH, width), single)
    kept = (random.random(noise.shape, single) > _DROPOUT) / single(1 - _DROPOUT)
    inner = random.standard_normal((width, _HIDDEN), single) / single(2 * np.sqrt(width))
    inner_offsets, outer_offsets = np.zeros(_HIDDEN, single), np.zeros(phase_count, single)
    outer = np.zeros((_HIDDEN, phase_count), single)
    parts = (inner, inner_offsets, outer, outer_offsets)
    moments = [np.zeros((2, *part.shape), single) for part in parts]

    for step in range(1, steps + 1):
        if step % 20 == 0:
            progress(step / steps, "Learning to recognise gestures")
        own, other = random.integers(len(features), size=(2, _BATCH))
        share = _MIXING * random.random((_BATCH, 1), single)
        batch, wanted = (
            features[own] / spread,
            (1 - share) * targets[phases[own]] + share * targets[phases[other]],
        )
        batch += share * (features[other] / spread - batch)
        batch += noise[random.integers(7 * _BATCH) :][:_BATCH]
        batch *= kept[random.integers(7 * _BATCH) :][:_BATCH]

        hidden = np.maximum(batch @ inner + inner_offsets, 0)
        scores = hidden @ outer + outer_offsets
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        error = (odds / odds.sum(axis=1, keepdims=True) - wanted) / _BATCH
        blame = (error @ outer.T) * (hidden > 0)
        gradients = (batch.T @ blame, blame.sum(axis=0), hidden.T @ error, error.sum(axis=0))

        rate = _RATE * min(step / _WARM_UP, 1 - step / (steps + 1))
        rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for part, gradient, (mean, square) in zip(parts, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            part -= rate * mean / (np.sqrt(square) + 1e-8)

    # A signal that was never recorded has taught nothing, and must count for nothing.
    inner *= (features.any(axis=0) / spread)[:, None]
    return Network(*(part.astype(np.float64) for part in parts))


def log_odds(network: Network, features: Singles) -> Floats:
    """(frames, phases): log probabilities, up to a constant in each frame."""
    hidden = np.maximum(features @ network.inner + network.inner_offsets, 0)
    return hidden @ network.outer + network.outer_offsets
