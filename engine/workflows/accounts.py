"""Accounts: who may sign in, and in which role."""

import unicodedata
from dataclasses import dataclass
from typing import cast

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from werkzeug.security import generate_password_hash

from engine.errors import Refusal
from engine.store.tables import SignInRow, TraineeRow, UserRow
from engine.store.trials import spelling
from engine.store.workspace import Workspace
from engine.viewer import ROLES, Role

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 256
LONGEST_NAME = 80


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    trainee: str | None
    disabled: bool


def has_accounts(workspace: Workspace) -> bool:
    with workspace.unrestricted().read() as session:
        return _any_account(session)


def list_accounts(workspace: Workspace) -> list[Account]:
    """Admins, mentors, then trainees."""
    workspace.require_admin()
    with workspace.read() as session:
        accounts = [_describe(session, user) for user in session.scalars(select(UserRow))]
    return sorted(accounts, key=lambda one: (ROLES.index(one.role), spelling(one.name)))


def add_account(
    workspace: Workspace,
    name: str,
    password: str,
    role: str | None = None,
    trainee: str | None = None,
) -> Account:
    """Without a role, the first account is an admin's, and later ones are mentors' or trainees'."""
    workspace.require_admin()
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not (spelling(name) and len(name) <= LONGEST_NAME and name.isprintable()):
        raise Refusal(f"An account needs a name of 1 to {LONGEST_NAME} ordinary characters.")
    password_hash = hash_password(password, name)
    with workspace.write(quietly=True) as session:
        if taken := user_named(session, name):
            raise Refusal(f"There is already an account named “{taken.name}”; choose another name.")
        first = not _any_account(session)
        role = role or ("trainee" if trainee else "admin" if first else "mentor")
        if first and role != "admin":
            raise Refusal("The first account manages the others, so add an admin first.")
        user = UserRow(name=name, password_hash=password_hash, disabled=False)
        _give_role(session, user, role, trainee)
        session.add(user)
        workspace.log(session, "added an account", name, role, user.trainee_id)
        return _describe(session, user)


def reset_password(workspace: Workspace, name: str, password: str) -> Account:
    """Set a new password, and end the account's sign-ins."""
    workspace.require_admin()
    password_hash = hash_password(password, name)
    with workspace.write(quietly=True) as session:
        user = _existing(session, name)
        user.password_hash = password_hash
        return _changed(workspace, session, user, "reset a password")


def set_disabled(workspace: Workspace, name: str, disabled: bool) -> Account:
    workspace.require_admin()
    with workspace.write(quietly=True) as session:
        user = _existing(session, name)
        if user.disabled == disabled:
            return _describe(session, user)
        user.disabled = disabled
        action = "disabled an account" if disabled else "enabled an account"
        return _changed(workspace, session, user, action)


def set_role(workspace: Workspace, name: str, role: str, trainee: str | None = None) -> Account:
    workspace.require_admin()
    with workspace.write(quietly=True) as session:
        user = _existing(session, name)
        _give_role(session, user, role, trainee)
        return _changed(workspace, session, user, "changed a role", role)


def hash_password(password: str, name: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise Refusal(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters; "
            "a few unrelated words make a good one."
        )
    if spelling(password) == spelling(name) or len(set(password)) < 4:
        raise Refusal("That password is too easy to guess; use a few unrelated words.")
    return generate_password_hash(as_typed(password))


def as_typed(text: str) -> str:
    """One form for what keyboards and terminals encode differently, such as “é”."""
    return unicodedata.normalize("NFKC", text)


def user_named(session: Session, name: str) -> UserRow | None:
    """Whatever the letter case and spacing."""
    wanted = spelling(as_typed(name))
    users = session.scalars(select(UserRow))
    return next((user for user in users if spelling(as_typed(user.name)) == wanted), None)


def known_trainee(session: Session, name: str) -> TraineeRow | None:
    """A real trainee comes before a simulated namesake."""
    wanted = spelling(as_typed(name))
    trainees = session.scalars(select(TraineeRow).order_by(TraineeRow.simulated))
    return next((one for one in trainees if spelling(as_typed(one.name)) == wanted), None)


def _any_account(session: Session) -> bool:
    return session.scalar(select(UserRow.id).limit(1)) is not None


def _existing(session: Session, name: str) -> UserRow:
    if user := user_named(session, name):
        return user
    raise Refusal(f"There is no account named “{name}”; `surgeme user list` shows them.")


def _give_role(session: Session, user: UserRow, role: str, trainee: str | None) -> None:
    if role not in ROLES:
        raise Refusal(f"“{role}” is not a role; choose admin, mentor or trainee.")
    if role == "trainee" and not trainee:
        raise Refusal("A trainee's account opens one trainee's trials; say whose.")
    if role != "trainee" and trainee:
        raise Refusal(f"Every {role} sees all trials; choose the trainee role, or no trainee.")
    whose = known_trainee(session, trainee) if trainee else None
    if trainee and whose is None:
        raise Refusal(f"There is no trainee named “{trainee}”; import one of their trials first.")
    user.role, user.trainee_id = role, whose.id if whose else None


def _changed(
    workspace: Workspace, session: Session, user: UserRow, action: str, detail: str = ""
) -> Account:
    if not session.scalar(select(UserRow.id).filter_by(role="admin", disabled=False).limit(1)):
        raise Refusal(f"{user.name} is the last admin; make another admin first.")
    session.execute(delete(SignInRow).filter_by(user_id=user.id))
    workspace.log(session, action, user.name, detail, user.trainee_id)
    return _describe(session, user)


def _describe(session: Session, user: UserRow) -> Account:
    trainee = session.scalar(select(TraineeRow.name).filter_by(id=user.trainee_id))
    return Account(user.name, cast(Role, user.role), trainee, user.disabled)
