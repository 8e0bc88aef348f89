"""The paper's Figure 7: code several tasks' channels against all of their atoms at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.assessment.coding_result import OUTLINE_SAMPLES, Coding
from engine.assessment.reference_model import SAMPLES, Reference
from engine.dualsparse.coclustering import block_shares, cocluster
from engine.dualsparse.lasso import sparse_code
from engine.errors import Refusal
from engine.motion.trial import LEVELS, Level, Trial

ALPHA = 1.0  # the paper's; one value for all blocks, or their codes could not be compared


@dataclass(frozen=True, eq=False)
class Block:
    """One task and channel, with that task's trials. No recording is read."""

    reference: Reference
    channel: str
    trials: Sequence[Trial]
    codings: Sequence[Coding]


@dataclass(frozen=True)
class TrialShare:
    key: str
    level: Level | None
    own_share: float  # the mean over its columns
    strays_in: tuple[int, ...]  # the blocks in which it strays


@dataclass(frozen=True, eq=False)
class Biclustering:
    """A row for each atom, and a column for each trial in each block: its mean repetition.

    They stand in the known order: by block, and columns within a block by level. Blocks are
    numbered as they were given.
    """

    codes: Floats  # (rows, columns), signed
    row_blocks: Ints
    row_names: tuple[str, ...]
    column_blocks: Ints
    column_keys: tuple[str, ...]
    column_levels: tuple[Level | None, ...]
    own_share: Floats  # (columns,), of the absolute code
    strongest_block: Ints  # (columns,), the block with the most code; -1 if there is no code
    row_groups: Ints  # found from the codes alone, as are the next three
    column_groups: Ints
    found_row_order: Ints  # draw codes[np.ix_(found_row_order, found_column_order)]
    found_column_order: Ints
    agreement: float  # adjusted Rand index of the found groups with the blocks: 1 same, 0 chance

    @property
    def strays(self) -> Bools:
        """The columns that another block's atoms explain better than their own, or none do."""
        return self.strongest_block != self.column_blocks

    def trial_shares(self) -> list[TrialShare]:
        """Each trial once, from the one that strays most."""
        columns: dict[str, list[int]] = {}
        for column, key in enumerate(self.column_keys):
            columns.setdefault(key, []).append(column)
        strays = self.strays
        shares = [
            TrialShare(
                key,
                self.column_levels[own[0]],
                float(self.own_share[own].mean()),
                tuple(int(self.column_blocks[column]) for column in own if strays[column]),
            )
            for key, own in columns.items()
        ]
        return sorted(shares, key=lambda share: share.own_share)

    def level_shares(self) -> dict[Level, float]:
        """The mean own share of each level that is present."""
        levels = np.array(self.column_levels, dtype=object)
        present = [level for level in LEVELS if level in self.column_levels]
        return {level: float(self.own_share[levels == level].mean()) for level in present}


def bicluster(blocks: Sequence[Block]) -> Biclustering:
    """Code every block's trials against the joined dictionaries."""
    from sklearn.metrics import adjusted_rand_score

    if len(blocks) < 2:
        raise Refusal("Bi-clustering compares channels; choose at least two.")
    models = [block.reference.channel(block.channel) for block in blocks]
    for model in models:
        if not len(model.atoms):
            raise Refusal(f"The reference barely moves {model.name}; choose another channel.")
    atoms = np.concatenate([model.atoms for model in models])
    row_blocks = np.repeat(np.arange(len(blocks)), [len(model.atoms) for model in models])

    stretch = _interpolation()
    columns = [_columns(block) for block in blocks]
    trials = [trial for members, _ in columns for trial in members]
    if not trials:
        raise Refusal("No trial has these channels; choose others.")
    column_blocks = np.repeat(np.arange(len(blocks)), [len(members) for members, _ in columns])
    codes = np.concatenate([sparse_code(curves @ stretch, atoms, ALPHA) for _, curves in columns])
    shares = block_shares(codes, row_blocks)
    column_groups, row_groups = cocluster(codes, len(blocks))
    in_group = (np.abs(codes) * (column_groups[:, None] == row_groups)).sum(axis=1)
    return Biclustering(
        codes.T,
        row_blocks,
        tuple(name for model in models for name in model.atom_names),
        column_blocks,
        tuple(trial.key for trial in trials),
        tuple(trial.level for trial in trials),
        own_share=shares[np.arange(len(trials)), column_blocks],
        strongest_block=np.where(shares.any(axis=1), shares.argmax(axis=1), -1),
        row_groups=row_groups,
        column_groups=column_groups,
        found_row_order=row_groups.argsort(kind="stable"),
        found_column_order=np.lexsort((-in_group, column_groups)),
        agreement=float(adjusted_rand_score(column_blocks, column_groups)),
    )


def _columns(block: Block) -> tuple[list[Trial], Floats]:
    """The trials that have the block's channel, by level, and their outlines."""
    c = list(block.reference.channels).index(block.channel)
    outlines = np.reshape([coding.outline[c] for coding in block.codings], (-1, OUTLINE_SAMPLES))
    ranks = [(*LEVELS, None).index(trial.level) for trial in block.trials]
    order = np.argsort(ranks, kind="stable")
    order = order[np.isfinite(outlines[order, 0])]
    return [block.trials[i] for i in order], outlines[order]


def _interpolation() -> Floats:
    """(OUTLINE_SAMPLES, SAMPLES): the matrix that draws an outline out to the atoms' length."""
    middles = np.arange(SAMPLES).reshape(OUTLINE_SAMPLES, -1).mean(axis=1)
    return np.array([np.interp(range(SAMPLES), middles, row) for row in np.eye(OUTLINE_SAMPLES)])
