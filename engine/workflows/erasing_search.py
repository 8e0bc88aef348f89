"""Finding everything in a workspace that is about one trainee, or that names them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import select, union
from sqlalchemy.orm import Session, selectinload

from engine.errors import Refusal
from engine.store.files import FileStore
from engine.store.tables import AwaitedRow, TraineeRow, TrialRow, UploadRow, UserRow
from engine.store.trials import spelling
from engine.workflows.accounts import known_trainee

ERASED = "(erased)"
ONLY_NUMBERS = re.compile(r"[-+.,;\s\de]*")
SHORTEST_IN_TEXT = 3  # in a sentence, a trainee “A” cannot be told from the article


class Names:
    """One person's names, as they may stand in text that other people wrote."""

    def __init__(self, theirs: Iterable[str], others: Iterable[str]) -> None:
        own = set(theirs)
        self._whole = set(map(spelling, own))
        sought = {name for name in own if len(name) >= SHORTEST_IN_TEXT and not name.isdecimal()}
        theirs_pattern = _any_of(sought)
        # “Ann Lee” is matched first and passed over, so that erasing “Ann” leaves her alone.
        longer = [
            name
            for name in others
            if spelling(name) not in self._whole and re.search(theirs_pattern, name)
        ]
        self._pattern = re.compile(f"(?P<other>{_any_of(longer)})|{theirs_pattern}")

    def is_one(self, text: str) -> bool:
        return spelling(text) in self._whole

    def are_in(self, value: Any) -> bool:
        return self.removed_from(value) != value

    def removed_from(self, value: Any) -> Any:
        """Text, or the texts within a JSON value."""
        if isinstance(value, dict):
            return {key: self.removed_from(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self.removed_from(part) for part in value]
        if isinstance(value, str):
            return self._pattern.sub(lambda found: found["other"] or ERASED, value)
        return value


def _any_of(names: Iterable[str]) -> str:
    patterns = []
    for name in sorted(names, key=len, reverse=True):
        words = r"[\s_.-]*".join(map(re.escape, name.replace("_", " ").split()))
        # A single word keeps its capitals, or erasing Will would take every “will”.
        body = words if name.isalpha() else f"(?i:{words})"
        follower = r"[^\W_]" if name[-1].isdigit() else r"[^\W\d_]"
        patterns.append(rf"(?<![^\W_]){body}(?!{follower})")
    return "|".join(patterns) or "(?!)"


@dataclass(frozen=True)
class Traces:
    name: str
    names: Names
    trainee: TraineeRow | None  # None if only a roster has spoken of them so far
    trials: list[TrialRow]  # with those in the bin
    accounts: list[UserRow]
    awaited: list[AwaitedRow]
    own_files: list[UploadRow]
    shared_files: list[UploadRow]  # they speak of other people too, or may


def people_on_record(session: Session) -> list[str]:
    awaited = select(AwaitedRow.trainee).where(AwaitedRow.trainee.is_not(None))
    names = session.scalars(union(select(TraineeRow.name), awaited))
    return sorted({spelling(name): name for name in names}.values(), key=spelling)


def find_traces(session: Session, files: FileStore, name: str) -> Traces:
    trainee, people = known_trainee(session, name), people_on_record(session)
    name = trainee.name if trainee else " ".join(name.split())
    if spelling(name) not in map(spelling, people):
        raise Refusal(f"There is no trainee named “{name}”; check the spelling.")
    trainee_id = trainee.id if trainee else -1
    trials = list(session.scalars(select(TrialRow).filter_by(trainee_id=trainee_id)))
    users = session.scalars(select(UserRow)).all()
    accounts = [user for user in users if user.trainee_id == trainee_id]

    all_awaited = session.scalars(select(AwaitedRow)).all()
    by_name = [row for row in all_awaited if spelling(row.trainee or "") == spelling(name)]
    # A row that names no trial is about all of its trainee's.
    trial_names = {trial.name for trial in trials} | {
        row.content["trial"] for row in by_name if row.trial_name
    }
    spellings = set(map(spelling, trial_names))
    awaited = [row for row in all_awaited if row in by_name or row.trial_name in spellings]

    # A trial that is called “test” names nobody; Suturing_D001 names D.
    telling = [one for one in trial_names if name.replace(" ", "") in re.sub(r"[\s_]", "", one)]
    names = Names(
        [name, *telling, *(account.name for account in accounts)],
        [*people, *(user.name for user in users)],
    )
    their_ids = {trial.id for trial in trials}
    for_them = {row.upload_id for row in awaited}
    for_others = {row.upload_id for row in all_awaited if row not in awaited}
    own: list[UploadRow] = []
    shared: list[UploadRow] = []
    linked = selectinload(UploadRow.trials).load_only(TrialRow.id)
    for upload in session.scalars(select(UploadRow).options(linked).order_by(UploadRow.id)):
        ids = {trial.id for trial in upload.trials}
        of_others = bool(ids - their_ids) or upload.id in for_others
        if ids & their_ids or upload.id in for_them:
            # Even a roster that served only them may have rows, or sheets, that were not used.
            (shared if of_others or upload.kind == "roster" else own).append(upload)
        elif (upload.kind in ("roster", "other") or not ids) and _names_them(upload, files, names):
            shared.append(upload)
    return Traces(name, names, trainee, trials, accounts, awaited, own, shared)


def _names_them(upload: UploadRow, files: FileStore, names: Names) -> bool:
    path = PurePosixPath(upload.name)
    if names.are_in([upload.name, upload.question]) or _has_name(
        {*path.parts, *re.split(r"[\W_]", upload.name)}, names
    ):
        return True
    if upload.kind == "video":
        return False
    try:
        return _has_name(_cells(files.path(upload.digest), path.suffix.lower()), names)
    except (Refusal, FileNotFoundError):
        return False  # not a table


def _has_name(texts: set[str], names: Names) -> bool:
    # A small number, or a column called x, is not taken for a name.
    words = (text for text in texts if text != text.lower() or len(text) >= SHORTEST_IN_TEXT)
    return any(names.is_one(text) or names.are_in(text) for text in words)


def _cells(path: Path, suffix: str) -> set[str]:
    from python_calamine import CalamineWorkbook

    from engine.readers.sheets import open_sheet

    sheet = open_sheet(path, suffix)
    if sheet.path:  # text, whatever its ending
        with sheet.open() as text:
            lines = {line for line in text if not ONLY_NUMBERS.fullmatch(line)}
        # Whole lines too, since spaces may be what parts the cells.
        return lines | {cell.strip() for line in lines for cell in sheet.split(line)}
    # An import reads one sheet of a workbook, but the stored file holds them all.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in workbook.sheet_names
        ]
        cells = (cell for rows in sheets for row in rows for cell in row)
        return {*workbook.sheet_names, *(cell.strip() for cell in cells if isinstance(cell, str))}
