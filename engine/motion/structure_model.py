"""What is stored of a task's structure: plain arrays, and cheap to import."""

from dataclasses import dataclass

from engine.arrays import Floats, Ints
from engine.motion.repetitions import Cycle


@dataclass(frozen=True, eq=False)
class Discriminant:
    """`features @ weights + offsets` is each phase's log likelihood, up to a constant."""

    weights: Floats  # (features, phases)
    offsets: Floats  # (phases,)


@dataclass(frozen=True, eq=False)
class Forest:
    """Decision trees, with all their nodes in one row."""

    roots: Ints
    features: Ints  # what a node asks about; -1 at a leaf
    thresholds: Floats
    targets: Ints  # the child for values below the threshold, the other is next; a leaf's phase


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with one layer of rectifiers."""

    inner: Floats  # (features, hidden)
    inner_offsets: Floats
    outer: Floats  # (hidden, phases)
    outer_offsets: Floats


@dataclass(frozen=True, eq=False)
class Chain:
    """A hidden Markov chain, in log probabilities. A long phase is several states in a row."""

    phases: Ints  # (states,)
    starts: Floats  # (states,)
    moves: Floats  # (from, to)
    ends: Floats  # (states,)


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Tells a task's gestures from motion. A phase is the start, middle or end of a gesture."""

    labels: tuple[str, ...]  # of each phase; empty for the idle start and end
    openings: Ints  # the phases with which a gesture begins
    discriminant: Discriminant
    contrasts: Floats  # (features, contrasts): directions that tell two phases apart
    forest: Forest
    network: Network
    shares: Floats  # of the training frames, in each phase
    chain: Chain


@dataclass(frozen=True, eq=False)
class Matcher:
    """Finds repetitions like a marked one. A phase is a short stretch of that example."""

    labels: tuple[str, ...]  # of each phase: the name of its step, or empty
    discriminant: Discriminant
    chain: Chain
    dwell: Floats  # each phase's length in the example, in frames


@dataclass(frozen=True, eq=False)
class StructureModel:
    """What a task's labels, corrections and marked example say about its other trials."""

    cycle: Cycle | None = None
    recogniser: Recogniser | None = None
    matcher: Matcher | None = None
