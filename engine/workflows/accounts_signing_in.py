"""Signing in and out. The browser holds a random key, and the workspace only its hash."""

import datetime as dt
import hashlib
import math
import secrets
import threading
from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, cast

from cachetools import LRUCache
from sqlalchemy import delete, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from engine.errors import Refusal
from engine.store.tables import SignInRow, UserRow, now
from engine.store.trials import spelling
from engine.store.workspace import Workspace
from engine.viewer import Role, Viewer
from engine.workflows.accounts import as_typed, hash_password, user_named

IDLE_LIMIT = dt.timedelta(hours=1)
LONGEST_SIGN_IN = dt.timedelta(hours=12)

FAILURES_COUNT_FOR = dt.timedelta(minutes=15)
# The tightest limit is per computer, so that a stranger's guesses do not lock the owner out.
FAILURES_FOR_NAME_FROM_ADDRESS = 5
FAILURES_FOR_NAME = 20
FAILURES_FROM_ADDRESS = 50

WRONG = "That name and password do not match an active account; try again, or ask an admin."


class Throttled(Refusal):
    """There have been too many wrong passwords."""


class Throttle:
    """Recent failures. An attempt is one until it succeeds, so parallel ones gain nothing."""

    def __init__(self) -> None:
        self._failures: LRUCache[Hashable, list[dt.datetime]] = LRUCache(50_000)
        self._lock = threading.Lock()

    def begin(self, limits: Mapping[Hashable, int]) -> dt.datetime:
        with self._lock:
            started = now()
            since = started - FAILURES_COUNT_FOR
            recent = {key: [t for t in self._failures.get(key, ()) if t > since] for key in limits}
            waits = [recent[key][0] - since for key in limits if len(recent[key]) >= limits[key]]
            if waits:
                minutes = math.ceil(max(waits).total_seconds() / 60)
                raise Throttled(
                    f"There have been too many wrong passwords; try again in {minutes} min, "
                    "or ask an admin to reset yours."
                )
            for key in limits:
                self._failures[key] = [*recent[key], started]
        return started

    def forgive(self, limits: Mapping[Hashable, int], started: dt.datetime) -> None:
        with self._lock:
            for key in limits:
                with suppress(KeyError, ValueError):
                    self._failures[key].remove(started)


def sign_in(
    workspace: Workspace, throttle: Throttle, name: str, password: str, address: str
) -> str:
    """The key of a new sign-in, for a request from `address`."""
    checked = _verify(workspace, throttle, name, password, address)
    key = secrets.token_urlsafe(32)
    workspace = workspace.seen_by(_viewer(checked))
    with workspace.unrestricted().write(quietly=True) as session:
        user = _still(session.get(UserRow, checked.id), checked)
        session.execute(delete(SignInRow).where(~_alive()))
        session.add(SignInRow(token_hash=_hashed(key), user_id=user.id))
        workspace.log(session, "signed in", "", trainee_id=user.trainee_id)
    return key


def viewer_of(workspace: Workspace, key: str) -> Viewer | None:
    """Who holds this key, unless their sign-in has ended. Asking does not prolong it."""
    holder = select(UserRow).filter_by(disabled=False).join(SignInRow)
    with workspace.unrestricted().read() as session:
        user = session.scalar(holder.where(SignInRow.token_hash == _hashed(key), _alive()))
        return _viewer(user) if user else None


def note_activity(workspace: Workspace, key: str) -> None:
    """The person is still there."""
    # A full disk must not stop anyone from reading.
    with suppress(Refusal), workspace.unrestricted().write(quietly=True) as session:
        living = update(SignInRow).filter_by(token_hash=_hashed(key)).where(_alive())
        session.execute(living.values(seen_at=now()))


def sign_out(workspace: Workspace, key: str) -> None:
    with workspace.unrestricted().write(quietly=True) as session:
        session.execute(delete(SignInRow).filter_by(token_hash=_hashed(key)))


def change_password(
    workspace: Workspace, throttle: Throttle, key: str, current: str, new: str, address: str
) -> None:
    """Change the viewer's own password, and end their sign-ins other than `key`."""
    name = workspace.viewer.name
    password_hash = hash_password(new, name)
    wrong = "That is not your current password; type it again."
    checked = _verify(workspace, throttle, name, current, address, wrong)
    with workspace.unrestricted().write(quietly=True) as session:
        user = _still(session.get(UserRow, checked.id), checked)
        user.password_hash = password_hash
        theirs = delete(SignInRow).filter_by(user_id=user.id)
        session.execute(theirs.where(SignInRow.token_hash != _hashed(key)))
        workspace.log(session, "changed a password", name, trainee_id=user.trainee_id)


def _verify(
    workspace: Workspace,
    throttle: Throttle,
    name: str,
    password: str,
    address: str,
    wrong: str = WRONG,
) -> UserRow:
    with workspace.unrestricted().read() as session:
        user = user_named(session, name)
    # An unknown name takes as long and is throttled alike, so neither shows who has an account.
    stored = user.password_hash if user else _nobodys_hash()
    # With the hash in it, a reset lifts the account's limits.
    account = _hashed(spelling(as_typed(name)) + stored)
    limits: dict[Hashable, int] = {
        (account, address): FAILURES_FOR_NAME_FROM_ADDRESS,
        (account, None): FAILURES_FOR_NAME,
        (None, address): FAILURES_FROM_ADDRESS,
    }
    started = throttle.begin(limits)
    if not check_password_hash(stored, as_typed(password)) or user is None or user.disabled:
        raise Refusal(wrong)
    throttle.forgive(limits, started)
    return user


def _still(user: UserRow | None, checked: UserRow) -> UserRow:
    """Checking a password takes long enough for an admin to have stepped in."""
    if user is None or user.disabled or user.password_hash != checked.password_hash:
        raise Refusal(WRONG)
    return user


@cache
def _nobodys_hash() -> str:
    return generate_password_hash(secrets.token_hex())


def _alive() -> Any:
    idle, old = now() - IDLE_LIMIT, now() - LONGEST_SIGN_IN
    return (SignInRow.seen_at > idle) & (SignInRow.created_at > old)


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _viewer(user: UserRow) -> Viewer:
    return Viewer(user.name, cast(Role, user.role), user.trainee_id)
