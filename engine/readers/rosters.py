"""Rosters and scores: what a sheet says about trials, or about trainees."""

import datetime as dt
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.errors import Refusal
from engine.motion.trial import LEVELS
from engine.readers import cells, limits, names
from engine.readers.mapping import CHOICES, Answers, Unanswered, choice
from engine.readers.sheets import Row, Sheet

TRIAL_COLUMNS = ("trial", "trialname", "trialid", "file", "filename", "recording", "recordingname")
_PERSON = "trainee|subject|participant|surgeon|student|resident|person|operator|user"
_COLUMNS = {
    "trial": "|".join(TRIAL_COLUMNS),
    "trainee": f"({_PERSON})(name|id|code|no|number)?|fullname",
    "name": "name",
    "task": "(task|exercise)(name)?",
    "attempt": "attempt(no|number)?|trial(no|number)",
    "level": "(skill|experience|expertise|selfproclaimed)?level",
    "date": "(trial|session|recording)?date(recorded|of(trial|session|recording))?",
    "rubric": "rubric|scale",
    "rater": "rater|assessor|ratedby",
}
# These may also head years of practice or the day of a course, so their cells must bear them out.
_VAGUE = {"level": "experience|expertise|skill", "date": "day"}
_TOTAL = {"score", "rating", "total", "sum"}
# More of these is not better, so their totals and scores are no ratings.
_MEASURE = re.compile(
    "(time|duration|path|distance|length|movement|hour|year|case"
    "|error|mistake|fault|penalty|penaltie|difficulty|stress|workload)s?"
)
# An item's number, and a range such as (1-5), /30 or (max 30).
_ASIDE = re.compile(
    r"^\d+[.)]|[(\[](max\w*|out of|to|[^A-Za-z()\[\]])*[)\]]|(/|out of) ?\d+$", re.IGNORECASE
)
_RATER = re.compile(r"(rater|assessor)[ _]?(\d+|[A-Z]\b)", re.IGNORECASE)
_ATTEMPT = re.compile(r"(?:t|trial|attempt|#)? ?(\d{1,3})", re.IGNORECASE)
_LEVELS = {
    **{
        spelling: level
        for level in LEVELS
        for spelling in (level, level[0], level[:3], f"{level}s")
    },
    "beginner": "novice",
}
# A JIGSAWS meta file has no header.
_JIGSAWS_HEADER = [
    *("trial", "level", "OSATS"),
    *("tissue", "handling", "time_and_motion", "flow", "overall", "final_product"),
]
UNNAMED_SCALE = "Score"


@dataclass(frozen=True)
class Scale:
    """A rubric, as far as reading its scores needs it."""

    items: dict[str, str]  # each item's key and name
    lowest: float
    highest: float


@dataclass(frozen=True)
class Entry:
    """One row. It is about a trial if it names one, and otherwise about a trainee's trials."""

    line: int
    trial: str | None
    facts: dict[str, Any]  # trainee, task, attempt, level and date, where given
    scores: list[dict[str, Any]]  # rubric, rater, total and items
    folders: tuple[str, ...] = ()  # where the trial is named by its file's path


@dataclass
class Roster:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # rows that could not be used
    unused: list[str] = field(default_factory=list)  # columns that mean nothing here
    loose_scores: bool = False  # some were given to a person, though a score is of one trial


@dataclass(frozen=True)
class RosterSheet:
    sheet: Sheet
    header: Row

    def read(self, answers: Answers, scales: Mapping[str, Scale]) -> Roster:
        rows: list[Row] = []
        for line, row in self.sheet.rows():
            limits.check_rows(len(rows), limits.SHEET_ROWS)
            if line > self.header[0] and row != self.header[1] and not cells.is_units(row):
                rows.append((line, row))
        if not rows:
            raise Refusal("It has no rows below its header; add one for each trial.")
        reader = _RowReader(self.header[1], rows, self.sheet.decimal_comma, answers, scales)
        if reader.unused and len(reader.used) < 2:
            raise Refusal(
                f"Its columns ({', '.join(reader.unused)}) are not understood; "
                "name them as a template does."
            )
        roster = Roster(unused=reader.unused)
        for line, row in rows:
            try:
                entry = reader.entry(line, row)
            except Refusal as refusal:
                roster.problems.append(f"Line {line} {refusal}")
                continue
            if entry.scores and not entry.trial and "attempt" not in entry.facts:
                entry, roster.loose_scores = replace(entry, scores=[]), True
            roster.entries.append(entry)
        return roster


def find_roster(sheet: Sheet) -> RosterSheet | None:
    meta = [
        line
        for line, row in sheet.head
        if 3 < len(filled := _meta_cells(row)) <= len(_JIGSAWS_HEADER)
        and cells.key(filled[1]) in _LEVELS
        and cells.is_number(filled[-1])
    ]
    # A header names a trial or a person, and at least one thing about them.
    counts = [len(_places(row)) + any(map(_is_score, row)) for _, row in sheet.head]
    keyed = [
        i
        for i, (_, row) in enumerate(sheet.head)
        if counts[i] > 1 and _places(row).keys() & {"trial", "trainee", "name"}
    ]
    if keyed:
        return RosterSheet(sheet, sheet.head[max(keyed, key=lambda i: counts[i])])
    if meta and 2 * len(meta) > sum(line >= meta[0] for line, _ in sheet.head):
        return RosterSheet(sheet, (meta[0] - 1, _JIGSAWS_HEADER))
    return None


def _meta_cells(row: list[str]) -> list[str]:
    """A meta file's tabs are doubled, and may be mixed with spaces."""
    filled = list(filter(None, row))
    return filled if len(filled) == len(_JIGSAWS_HEADER) else " ".join(filled).split()


def _titled(header: list[str], pattern: str) -> list[int]:
    plain = (re.sub(r"[(\[](?!of ).*", "", title).replace("#", " number") for title in header)
    return [place for place, title in enumerate(plain) if re.fullmatch(pattern, cells.key(title))]


def _places(header: list[str]) -> dict[str, int]:
    return {
        role: found[0]
        for role, pattern in (*_VAGUE.items(), *_COLUMNS.items())
        if (found := _titled(header, pattern))
    }


def _is_score(title: str) -> bool:
    return bool(set(cells.words(title)) & {*_TOTAL, "osats", "gears", "grs", "tissue", "autonomy"})


class _RowReader:
    def __init__(
        self,
        header: list[str],
        rows: list[Row],
        decimal_comma: bool,
        answers: Answers,
        scales: Mapping[str, Scale],
    ) -> None:
        self.header, self.decimal_comma, self.scales = header, decimal_comma, scales
        self.places = _places(header)
        self._settle_vague(rows)
        self._settle_keys(rows)
        self.items = {name: self._item_places(name) for name in scales}
        self.totals = self._total_places()
        self.default_rubric = answers.rubric
        self.date_order = self._date_order(rows, answers)
        self.used = {*self.places.values(), *self.totals}
        self.used |= {place for items in self.items.values() for place in items.values()}
        self.unused = [title for at, title in enumerate(header) if title and at not in self.used]

    def _settle_vague(self, rows: list[Row]) -> None:
        for role, pattern in _VAGUE.items():
            if self.places.get(role) in _titled(self.header, pattern) and not any(
                cells.key(cell) in _LEVELS if role == "level" else cells.date_readings(cell)
                for cell in {self._cell(row, role) for _, row in rows}
            ):
                del self.places[role]

    def _settle_keys(self, rows: list[Row]) -> None:
        """A column called "name" may hold either kind, and "trial" may count attempts."""
        places = self.places
        if (place := places.pop("name", None)) is not None:
            of_trials = any(
                names.identity(names.stem(self._at(row, place))).task for _, row in rows
            )
            # Beside a trainee's number, it is their name.
            is_named = "trainee" in places and not _titled(
                self.header, f"({_PERSON})(id|code|no|number)"
            )
            places.setdefault("trial" if is_named or of_trials else "trainee", place)
        for place in _titled(self.header, "trial")[:1]:
            files = [other for other in _titled(self.header, _COLUMNS["trial"]) if other != place]
            numbers = filter(None, (self._at(row, place) for _, row in rows))
            is_counted = files or ("trainee" in places and "attempt" not in places)
            # With no column of files, T01 or 001 may well be a file's name.
            if is_counted and all(
                re.fullmatch(_ATTEMPT if files else r"\d\d?", n) for n in numbers
            ):
                del places["trial"]
                if files:
                    places["trial"] = files[0]
                else:
                    places["attempt"] = place

    def _item_places(self, rubric: str) -> dict[str, int]:
        def plain(title: str) -> str:
            return "".join(
                word
                for word in cells.words(_ASIDE.sub("", title))
                if word not in ("and", "of", cells.key(rubric))
            )

        titles = {plain(title): place for place, title in enumerate(self.header)}
        found = {
            key: titles.get(plain(key), titles.get(plain(name)))
            for key, name in self.scales[rubric].items.items()
        }
        return {key: place for key, place in found.items() if place is not None}

    def _total_places(self) -> dict[int, str | None]:
        """The columns of totals, each with the scale that it names, if any."""
        totals: dict[int, str | None] = {}
        taken = {
            *self.places.values(),
            *(p for items in self.items.values() for p in items.values()),
        }
        is_rosma = {"filename", "time", "errors", "score"} <= set(map(cells.key, self.header))
        for place, title in enumerate(self.header):
            title = _ASIDE.sub("", _RATER.sub("", title))
            said = cells.words(title)
            rest = " ".join(word for word in said if word not in _TOTAL)
            rubric = self._rubric_named(rest)
            is_total = _TOTAL & set(said) and not any(map(_MEASURE.fullmatch, said))
            if place not in taken and (rubric or is_total):
                totals[place] = rubric or ("ROSMA" if is_rosma else title.strip() if rest else None)
        return totals

    def _rubric_named(self, name: str) -> str | None:
        wanted = {"grs": "osats"}.get(cells.key(name), cells.key(name))
        return next((known for known in self.scales if cells.key(known) == wanted), None)

    def _date_order(self, rows: list[Row], answers: Answers) -> str:
        dates = {self._cell(row, "date"): line for line, row in reversed(rows)}
        readings = {cell: cells.date_readings(cell) for cell in dates if cell}
        readings = {cell: each for cell, each in readings.items() if each}
        orders = [o for o in CHOICES["dates"] if any(o in each for each in readings.values())]
        fitting = [order for order in orders if all(order in each for each in readings.values())]
        doubtful = [cell for cell, each in readings.items() if len(set(each.values())) > 1]
        if len(fitting) == 1:
            return fitting[0]
        if doubtful and not answers.dates:
            offered = fitting or orders
            parts = " or ".join(f"the {order.removesuffix('-first')}" for order in offered)
            text = f"Does {cells.shown(doubtful[-1])} on line {dates[doubtful[-1]]} start with"
            raise Unanswered([choice("dates", f"{text} {parts}?", offered)])
        return answers.dates or "day-first"

    @staticmethod
    def _at(row: list[str], place: int) -> str:
        if place >= len(row) or cells.is_missing(row[place]):
            return ""
        return re.sub(r"^'(?=[-=+@])", "", row[place])  # an apostrophe keeps Excel from running it

    def _cell(self, row: list[str], role: str) -> str:
        place = self.places.get(role, len(row))
        # "Na" is missing as a number, but a name as a person.
        is_name = role == "trainee" and row[place : place + 1] in (["Na"], ["Nan"])
        return row[place] if is_name else self._at(row, place)

    def entry(self, line: int, row: list[str]) -> Entry:
        if self.header is _JIGSAWS_HEADER:
            row = _meta_cells(row)
            if len(row) != len(self.header):
                raise Refusal(f"has {len(row)} values where 9 are expected; correct it.")
        if any(row[len(self.header) :]):
            raise Refusal("has more values than the header; put any with a separator in quotes.")
        if any("\ufffd" in self._cell(row, role) for role in ("trial", "trainee", "task", "rater")):
            raise Refusal("has a name with damaged letters; retype it and save as CSV UTF-8.")
        trial = self._cell(row, "trial")
        facts: dict[str, Any] = {role: self._cell(row, role) for role in ("trainee", "task")}
        if not trial and not facts["trainee"]:
            raise Refusal("names no trial and no trainee; add one.")
        if level := self._cell(row, "level"):
            if cells.key(level) not in _LEVELS:
                raise Refusal(
                    f"has the level {cells.shown(level)}; write novice, intermediate or expert."
                )
            facts["level"] = _LEVELS[cells.key(level)]
        if date := self._cell(row, "date"):
            facts["date"] = self._date(date).isoformat()
        counted = _ATTEMPT.fullmatch(self._cell(row, "attempt"))
        place = self.places.get("attempt", len(row))
        if (attempt := int(counted[1]) if counted else self._number(row, place)) is not None:
            if attempt % 1 or not 0 < attempt < 1e6:
                raise Refusal(f"has the attempt {attempt:g}; number attempts from 1.")
            facts["attempt"] = int(attempt)
        facts = {role: value for role, value in facts.items() if value}
        name = names.stem(trial) if trial else None
        return Entry(line, name, facts, self._scores(row), names.folders(trial))

    def _date(self, cell: str) -> dt.date:
        readings = cells.date_readings(cell)
        day = readings.get(self.date_order) or next(iter(readings.values()), None)
        if day is None or not 1970 <= day.year < 2200:
            raise Refusal(f"has the date {cells.shown(cell)}; write it as 2024-03-31.")
        return day

    def _number(self, row: list[str], place: int) -> float | None:
        if not (cell := self._at(row, place)):
            return None
        value = cells.number(cell, self.decimal_comma)
        if value is None:  # two people may have typed in one sheet
            value = cells.number(cell, not self.decimal_comma)
        if value is None or not math.isfinite(value):
            raise Refusal(
                f"has {cells.shown(cell)} under {cells.shown(self.header[place])}, where a number "
                "belongs; correct it or leave it blank."
            )
        return value

    def _scores(self, row: list[str]) -> list[dict[str, Any]]:
        marks = {
            rubric: {
                k: mark for k, p in places.items() if (mark := self._number(row, p)) is not None
            }
            for rubric, places in self.items.items()
        }
        stated = self._cell(row, "rubric") or self.default_rubric
        stated = stated and (self._rubric_named(stated) or stated)
        # Rubrics may share an item's name, so marks alone imply only the one that they fit best.
        best = max(marks, key=lambda rubric: len(marks[rubric]), default="")
        implied = stated or (best if len(marks.get(best, ())) > 1 else UNNAMED_SCALE)
        own = self._cell(row, "rater")
        totals: dict[tuple[str, str], float | None] = {}  # by rubric and rater
        for place, rubric in self.totals.items():
            rater = named[0] if (named := _RATER.search(self.header[place])) else own
            total, scale = self._number(row, place), rubric or implied
            if total is not None and totals.setdefault((scale, rater), total) != total:
                raise Refusal(
                    f"has two different {scale} totals; give each rater a row, with a rater column."
                )
        for rubric, given in marks.items():
            if given and (rubric == implied or len(given) == len(self.scales[rubric].items)):
                totals.setdefault((rubric, own), None)
        scores = []
        # Of scales that are used equally often the first counts, so the columns' order must not.
        for rubric, rater in sorted(totals, key=lambda key: (key[0] not in self.scales, key)):
            items = marks.get(rubric, {}) if rater == own else {}
            total = self._checked_total(rubric, totals[rubric, rater], items)
            scores.append({"rubric": rubric, "rater": rater, "total": total, "items": items})
        return scores

    def _checked_total(self, rubric: str, total: float | None, marks: dict[str, float]) -> float:
        if (scale := self.scales.get(rubric)) is None:
            return total or 0.0
        count = len(scale.items)
        if not all(scale.lowest <= mark <= scale.highest for mark in marks.values()):
            raise Refusal(
                f"has a {rubric} mark outside {scale.lowest:g} to {scale.highest:g}; correct it."
            )
        if total is None and len(marks) < count:
            raise Refusal(
                f"has {len(marks)} of the {count} {rubric} marks; add the rest or a total."
            )
        if total is None:
            return sum(marks.values())
        if not count * scale.lowest <= total <= count * scale.highest:
            raise Refusal(
                f"has the {rubric} total {total:g}, outside {count * scale.lowest:g} to "
                f"{count * scale.highest:g}; correct it, or name another scale in a rubric column."
            )
        # Marks may be rounded means. A JIGSAWS total stands as it was published.
        is_summed = len(marks) == count and self.header is not _JIGSAWS_HEADER
        if is_summed and abs(total - sum(marks.values())) > 0.5:
            raise Refusal(
                f"has the {rubric} total {total:g}, but marks that add up to "
                f"{sum(marks.values()):g}; correct one of them."
            )
        return total
