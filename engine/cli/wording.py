"""Results as text for a terminal, from the same values that `--json` prints."""

from collections.abc import Sequence
from typing import Any

from engine.wording import counted

Summary = dict[str, Any]


def trials(found: Sequence[Summary]) -> str:
    if not found:
        return "There are no trials; add some with `surgeme import`."
    names = ("name", "task", "trainee", "attempt", "level", "score")
    return _table(names, [[trial[name] for name in names] for trial in found])


def model(summary: Summary) -> str:
    rows = [
        [
            name,
            channel["atoms"],
            *(None if channel["still"] else channel[key] for key in ("beta", "error", "overlap")),
        ]
        for name, channel in summary["channels"].items()
    ]
    repetitions = counted(summary["repetitions"], "repetition")
    return "\n".join(
        [
            f"Learned {_titled(summary, 'task')} from {repetitions}.",
            f"Reference ({summary['rule']}): {', '.join(summary['reference'])}",
            *(f"Left out {trial['name']}: {trial['reason']}" for trial in summary["left_out"]),
            "",
            _table(("channel", "atoms", "beta", "error", "overlap"), rows),
        ]
    )


def assessment(summary: Summary) -> str:
    lines = [_titled(summary, "name")]
    if summary["out_of_date"]:
        lines.append(f"The reference is out of date. {summary['out_of_date']}")
    if summary["unlike"]:
        return "\n  ".join([*lines, f"Not scored. {summary['unlike']}"])
    lines += [f"{m['start_s']:.0f}-{m['end_s']:.0f} s: {m['text']}" for m in summary["moments"]]
    if summary["no_moments"]:
        lines.append(summary["no_moments"])
    lines += [f"Done well: {strength['text']}" for strength in summary["strengths"]]
    skill = summary["skill"]
    level = (
        skill["level"] if skill["trusted"]["level"] else f"no verdict. {skill['reasons']['level']}"
    )
    score = f"no verdict. {skill['reasons']['score']}"
    if skill["trusted"]["score"]:
        interval = skill["score_interval"]
        score = f"{skill['score']:.0f}" + (
            " (80%: {:.0f} to {:.0f})".format(*interval) if interval else ""
        )
    return "\n  ".join([*lines, f"Level: {level}", f"Score: {score}"])


def validation(summary: Summary) -> str:
    protocols = summary["protocols"]
    figures = [
        ("level accuracy", "level", "accuracy"),
        ("  largest class", "level", "largest_class"),
        ("  duration alone", "level", "duration_accuracy"),
        ("expert or not", "level", "expert_accuracy"),
        ("  largest class", "level", "expert_largest_class"),
        ("score rho", "score", "rho"),
        ("  duration alone", "score", "duration_rho"),
        ("score error", "score", "error"),
        ("  the mean score", "score", "mean_error"),
        ("  duration alone", "score", "duration_error"),
        ("80% intervals cover", "score", "coverage"),
    ]
    rows = [
        [name, *((protocol[part] or {}).get(key) for protocol in protocols.values())]
        for name, part, key in figures
    ]
    blocks = [
        f"{_titled(summary, 'task')}. In brackets, 95% intervals from resampling trainees.",
        _table(("", *(f"{name} left out" for name in protocols)), rows),
    ]
    for name, protocol in protocols.items():
        if level := protocol["level"]:
            counts = [
                [stated, *row]
                for stated, row in zip(level["levels"], level["confusion"].tolist(), strict=True)
            ]
            blocks.append(
                _table((f"stated \\ estimated, {name} left out", *level["levels"]), counts)
            )
    for name, trust in summary["reasons"].items():
        verdict = "trusted" if trust["trusted"] else "no verdict"
        blocks.append(
            f"{name.capitalize()}: {verdict}. {trust['reason']} {trust['remedy']}".strip()
        )
    return "\n\n".join(blocks)


def _titled(summary: Summary, key: str) -> str:
    return summary[key] + (" (simulated data)" if summary["simulated"] else "")


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        interval = "" if value["low"] is None else f" ({value['low']:.2f} to {value['high']:.2f})"
        return f"{value['value']:.2f}{interval}"
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
