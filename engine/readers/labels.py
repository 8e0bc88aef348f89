"""Gesture labels: a first and a last frame or second, and a name, for one trial or many."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from engine.errors import Refusal
from engine.readers import cells, columns, limits, names
from engine.readers.mapping import SECONDS, Answers, Unanswered, choice
from engine.readers.rosters import TRIAL_COLUMNS
from engine.readers.sheets import Row, Sheet

_ROLES = {
    "start": {"start", "begin", "first", "from", "onset"},
    "end": {"end", "stop", "last", "to", "offset"},
    "label": {"gesture", "label", "surgeme", "step", "action", "phase", "annotation"},
}
_GESTURE = re.compile(r"G ?0*(\d+)", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:[.,]\d+)?)")

Label = tuple[float, float, str]


@dataclass(frozen=True)
class Labels:
    """In seconds, or in rows of the recording's file from zero. Either way the end is excluded."""

    trial: str
    line: int
    in_frames: bool
    spans: list[Label]


@dataclass(frozen=True)
class LabelSheet:
    sheet: Sheet
    header: Row | None
    places: dict[str, int]

    def read(self, file_name: str, answers: Answers) -> list[Labels]:
        trials: dict[str, list[tuple[int, Label]]] = defaultdict(list)
        trial, on_clock = names.labelled_trial(file_name), False
        # A trial or a gesture that is typed in two ways is still one.
        first_trials: dict[str, str] = {}
        first_labels: dict[str, str] = {}
        for count, (line, row) in enumerate(self.sheet.rows()):
            limits.check_rows(count, limits.SHEET_ROWS)
            if line <= (self.header[0] if self.header else 0) or cells.is_units(row):
                continue
            if self.header and row == self.header[1]:
                continue
            said = {role: "".join(row[place : place + 1]) for role, place in self.places.items()}
            if not self.header and self.sheet.delimiter is None:
                said["label"] = " ".join(row[2:])
            if not self.header and not trials and not _is_label(row):
                if "duration" in cells.words(" ".join(row[1:2])):
                    raise Refusal("It gives each gesture's duration; give its end instead.")
                continue  # a title
            # A name written once stands for the rows below it, as merged cells do.
            trial = names.stem(said["trial"]) if said.get("trial") else trial
            trial = first_trials.setdefault(trial.casefold(), trial)
            start, end = self._time(said["start"], line), self._time(said["end"], line)
            on_clock |= ":" in said["start"]
            label = f"G{code[1]}" if (code := _GESTURE.fullmatch(said["label"])) else said["label"]
            label = first_labels.setdefault(label.casefold(), label)
            if not label or end < start:
                fault = "ends before it starts" if label else "names no gesture"
                raise Refusal(f"Line {line} {fault}; correct it.")
            trials[trial].append((line, (start, end, label)))
        if not trials:
            raise Refusal("It has no labels below its header; add a row for each gesture.")
        spans = [span for rows in trials.values() for _, span in rows]
        unit = "s" if on_clock else self._unit(spans, answers)
        return [_labels(trial, rows, unit, spans) for trial, rows in trials.items()]

    def _time(self, cell: str, line: int) -> float:
        if clock := _CLOCK.fullmatch(cell):
            return (
                3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            )
        value = cells.number(cell, self.sheet.decimal_comma)
        if value is None or not 0 <= value < math.inf:
            raise Refusal(
                f"Line {line} has {cells.shown(cell)} where a frame or a time belongs; correct it."
            )
        return value

    def _unit(self, spans: list[Label], answers: Answers) -> str:
        if self.header:
            titles = [self.header[1][self.places[role]] for role in ("start", "end")]
            if all("frame" in cells.key(title) for title in titles):
                return "frames"
            if stated := columns.unit_in(titles, columns.DURATIONS):
                return stated
        if any(start % 1 or end % 1 for start, end, _ in spans):
            return "s"
        if answers.label_times:
            return "frames" if answers.label_times == "frames" else "s"
        is_transcription = not self.header and self.sheet.delimiter is None
        follows_on = any(b[0] == a[1] + 1 for a, b in pairwise(spans))
        if all(_GESTURE.fullmatch(label) for *_, label in spans) and (
            is_transcription or (not self.header and follows_on)
        ):
            return "frames"
        raise Unanswered([choice("label_times", "Do the labels count frames or seconds?")])


def find_labels(sheet: Sheet) -> LabelSheet | None:
    for line, row in sheet.head:
        places: dict[str, int] = {}
        labels = []
        for place, title in enumerate(row):
            said = set(cells.words(title)) | {re.sub("frame|time", "", cells.key(title))}
            role = next((role for role, words in _ROLES.items() if said & words), None)
            if role != "label" and said & {"date", "name"}:  # a roster's "first name"
                role = None
            if role or cells.key(title) in TRIAL_COLUMNS:
                places.setdefault(role or "trial", place)
            if role == "label":
                # A gesture goes before a phase or a step, and its name before its number.
                is_number = cells.is_number("".join(sheet.head[-1][1][place : place + 1]))
                labels.append((not said & {"gesture", "surgeme"}, is_number, place))
        if places.keys() >= _ROLES.keys():
            # A roster may say when each trial started and ended, and in which phase of a course.
            if min(labels)[0] and "level" in map(cells.key, row):
                return None
            return LabelSheet(sheet, (line, row), places | {"label": min(labels)[2]})
    if 2 * sum(_is_label(row) for _, row in sheet.head) > len(sheet.head):
        return LabelSheet(sheet, None, {"start": 0, "end": 1, "label": 2})
    return None


def _is_label(row: list[str]) -> bool:
    times = [cells.is_number(cell) or bool(_CLOCK.fullmatch(cell)) for cell in row[:3]]
    return times == [True, True, False] and sum(map(cells.is_number, row[3:])) < 2


def _labels(trial: str, rows: list[tuple[int, Label]], unit: str, every: list[Label]) -> Labels:
    first_line = rows[0][0]
    # Frames count from 1 and include the last, unless the file shows that it counts from 0.
    base = 0 if unit == "frames" and any(start == 0 for start, _, _ in every) else 1
    spans: list[Label] = []
    for line, (start, end, label) in sorted(rows, key=lambda row: row[1]):
        if unit == "frames":
            start, end, slack = start - base, end - base + 1, 1.0
        else:
            start, end, slack = start * SECONDS[unit], end * SECONDS[unit], 0.05
        if spans and start < spans[-1][1]:
            if start < spans[-1][1] - slack:
                raise Refusal(f"Line {line} overlaps the gesture before it; correct one of them.")
            spans[-1] = (spans[-1][0], start, spans[-1][2])
        spans.append((start, end, label))
    return Labels(trial, first_line, unit == "frames", spans)
