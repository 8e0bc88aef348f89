"""Reading the log of who did what. `Workspace.log` writes it, with the change itself."""

import datetime as dt
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import select

from engine.store.tables import LogRow
from engine.store.trials import spelling
from engine.store.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    time: dt.datetime  # in this computer's zone
    author: str
    action: str
    subject: str
    detail: str
    trial_id: int | None


def read_log(workspace: Workspace, search: str, most: int) -> list[Entry]:
    """The newest entries that hold every word of `search`."""
    words = spelling(search).split()
    texts = (LogRow.author, LogRow.action, LogRow.subject, LogRow.detail)
    newest_first = select(LogRow.created_at, *texts, LogRow.trial_id).order_by(LogRow.id.desc())
    with workspace.read() as session, session.execute(newest_first).yield_per(500) as rows:
        # Matched here, because SQLite ignores the case of ASCII letters only.
        found = (
            row for row in rows if all(word in " ".join(row[1:5]).casefold() for word in words)
        )
        return [Entry(_local(row[0]), *row[1:]) for row in islice(found, most)]


def _local(stored: dt.datetime) -> dt.datetime:
    return stored.replace(tzinfo=dt.UTC).astimezone()
