"""The atoms of trainees D and E on JIGSAWS: `python -m benchmarks.dualsparse_quality`."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

from benchmarks.dualsparse_quality_faults import FAULTS, fault_traces
from benchmarks.real_data import TASKS, jigsaws_trials
from benchmarks.tables import print_header, print_row
from engine.assessment import method
from engine.assessment.code_space_separation import channel_separation, rotation_and_translation
from engine.assessment.coding import code_trial
from engine.assessment.coding_curves import align_trial, code_channel
from engine.assessment.coding_result import OUTSIDE, Coding
from engine.assessment.method_alignment import compare_alignments
from engine.assessment.reference import ChannelSettings, Reference, learn_reference, search_for
from engine.dualsparse.atoms import overlap
from engine.dualsparse.learning import learn_atoms
from engine.motion.channels import angles, channel_signals
from engine.motion.structure import find_structure, learn_structure
from engine.motion.trial import Structure, Trial

Row = list[object]


@dataclass(frozen=True)
class Case:
    """One task's labelled trials, with one trainee as the reference."""

    name: str
    trials: list[Trial]
    structures: list[Structure]
    own: list[int]
    reference: Reference
    codings: list[Coding]

    @property
    def others(self) -> list[int]:
        return [i for i in range(len(self.trials)) if i not in self.own]


def cases() -> Iterable[Case]:
    for task in TASKS:
        trials = [trial for trial in jigsaws_trials(task) if trial.gestures]
        model = learn_structure(trials)
        structures = [find_structure(model, trial) for trial in trials]
        for trainee in "DE":
            own = [i for i, trial in enumerate(trials) if trial.trainee == trainee]
            reference = learn_reference([trials[i] for i in own], [structures[i] for i in own])
            codings = [
                code_trial(reference, *pair) for pair in zip(trials, structures, strict=True)
            ]
            yield Case(f"{task}, {trainee}", trials, structures, own, reference, codings)


def atoms(case: Case) -> list[Row]:
    """moving channels | fewest atoms | with three | µ⁺ | standard, 10 / 3 atoms | \
orthogonal, 10 / 3 atoms | µ⁺ without emphasis"""
    models = [case.reference.channels[name] for name in case.reference.moving]
    counts = [len(model.atoms) for model in models]
    ten, three = (
        np.median([[d.overlap for d in method.rival_dictionaries(m, n)] for m in models], axis=0)
        for n in (10, 3)
    )
    plain = []
    for model in models:  # the least µ⁺ of three atoms, anywhere on the path
        search = search_for(model, ChannelSettings())
        roots = np.sqrt(search.products)
        fits = [learn_atoms(search.curves, search.start, root, root).atoms for root in roots]
        plain.append(min((overlap(fit) for fit in fits if len(fit) == 3), default=np.nan))
    ours = np.median([model.overlap for model in models])
    rivals = [f"{ten[i]:.2f} / {three[i]:.2f}" for i in (0, 1)]
    return [[len(models), min(counts), counts.count(3), ours, *rivals, np.nanmedian(plain)]]


def stability(case: Case) -> list[Row]:
    """channels with every cosine ≥ 0.98 over ten seeds | least cosine | \
one trial left out: median | tenth percentile | least"""
    found = [
        method.stability(case.reference, case.reference.channels[name], ChannelSettings())
        for name in case.reference.moving
    ]
    least = np.array([each.seeds.min() for each in found])
    left_out = np.concatenate([each.left_out.ravel() for each in found])
    figures = [least.min(), *np.quantile(left_out, [0.5, 0.1, 0])]
    return [[f"{(least >= 0.98).sum()} of {len(least)}", *(f"{value:.3f}" for value in figures)]]


def alignment(case: Case) -> list[Row]:
    """alignment | others' residual, in spans | with shifts | cut | cut over the trials' time"""
    gains = compare_alignments(case.trials, case.structures, case.reference.trial_keys)
    return [
        [
            g.alignment,
            f"{g.unshifted:.3f}",
            f"{g.shifted:.3f}",
            f"{g.cut:.1%}",
            f"{g.cut_in_time:.1%}",
        ]
        for g in gains
    ]


def shift_rules(case: Case) -> list[Row]:
    """shifts chosen by | cut in other trainees' residual | repetitions made worse"""
    reference, models = case.reference, list(case.reference.channels.values())
    aligned = []
    for i in case.others:
        signals = channel_signals(case.trials[i].recording, reference.neutral)
        indices = range(len(case.structures[i].repetitions))
        aligned.append(align_trial(reference, models, signals, case.structures[i], indices))
    warps, curves = map(np.concatenate, zip(*aligned, strict=True))
    rules = [
        method.compare_shift_rules(model, code_channel(model, curves[:, c], warps).curves)
        for c, model in enumerate(models)
    ]
    return [
        [same[0].name, *(f"{v:.1%}" for v in np.mean([astuple(rule)[1:] for rule in same], axis=0))]
        for same in zip(*rules, strict=True)
    ]


def faults(case: Case) -> list[Row]:
    """planted fault | rise in squared residual, mm²: gestures only | with motion | \
newly out of range: gestures only | with motion"""
    trials, structures = [case.trials[i] for i in case.own], [case.structures[i] for i in case.own]
    settings = replace(case.reference.settings, alignment="gestures")
    references = learn_reference(trials, structures, settings), case.reference
    rows: list[Row] = []
    for fault in FAULTS:
        traces = [fault_traces(reference, trials, structures, fault) for reference in references]
        rows.append([fault, *(f"{t[0]:.1f}" for t in traces), *(f"{t[1]:.0%}" for t in traces)])
    return rows


def ranges(case: Case) -> list[Row]:
    """outside the 95% range | held-out reference, but for its last repetitions | \
its last repetitions | other trainees"""
    groups = (case.own, slice(-1)), (case.own, slice(-1, None)), (case.others, slice(None))
    rows: list[Row] = []
    for measure in ("codes", "residual"):
        rows.append([measure])
        for members, part in groups:
            values = np.concatenate(
                [getattr(case.codings[i].deviations, measure)[part].ravel() for i in members]
            )
            rows[-1].append(f"{np.mean(np.abs(values[np.isfinite(values)]) > OUTSIDE):.0%}")
    return rows


def separation(case: Case) -> list[Row]:
    """channels | variance between levels | score variance explained | level accuracy, trainee \
left out | largest class | score error, trainee left out | error of the mean"""
    channels = channel_separation(case.reference, case.trials, case.codings)
    best = next(iter(channels))
    shown = {**rotation_and_translation(channels), f"best for levels: {best}": channels[best]}
    return [[name, *astuple(found)] for name, found in shown.items()]


def singularities(case: Case) -> list[Row]:
    """tools' recordings | within 10° of gimbal lock, by the paper's angles | \
within 10° of a singularity, by ours"""
    near = []
    for trial in case.trials:
        for side, hand in trial.recording.hands.items():
            pitch = np.arcsin(Rotation.from_quat(hand.orientation).as_matrix()[:, 2, 0].clip(-1, 1))
            tilt = np.hypot(*angles(hand.orientation, case.reference.neutral[side])[:, 1:].T)
            near.append((np.degrees(np.abs(pitch)).max() > 80, tilt.max() > 170))
    return [[len(near), *np.sum(near, axis=0).tolist()]]


def main() -> None:
    """Each table's docstring is its heading."""
    learned = list(cases())
    for table in (
        atoms,
        stability,
        alignment,
        shift_rules,
        faults,
        ranges,
        separation,
        singularities,
    ):
        print_header("reference", *str(table.__doc__).split(" | "))
        for case in learned:
            for row in table(case):
                cells = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]
                print_row(case.name, *cells)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
