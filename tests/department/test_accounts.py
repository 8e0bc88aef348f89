import json

import pytest

from engine.errors import Forbidden, Refusal
from engine.viewer import Viewer
from engine.workflows import accounts, audit, backup, erasing
from engine.workflows.accounts_signing_in import Throttle, sign_in
from tests.department.support import PASSWORD, command


@pytest.mark.parametrize("typed", [PASSWORD, f"\ufeff{PASSWORD}\r\n"])
def test_a_piped_password_works_and_neither_it_nor_a_key_is_stored(workspace, typed):
    added = command(workspace.root, "user", "add", "Ärztin", "--json", typed=typed.encode())
    assert json.loads(added.stdout)["role"] == "admin"
    key = sign_in(workspace, Throttle(), "ärztin", PASSWORD, "127.0.0.1")
    stored = b"".join(path.read_bytes() for path in workspace.root.glob("surgeme.db*"))
    assert b"scrypt:32768" in stored
    assert PASSWORD.encode() not in stored
    assert key.encode() not in stored


def test_the_commands_list_and_log_what_they_did(department):
    command(department.root, "user", "disable", "ONE")
    assert command(department.root, "user", "list").stdout.splitlines() == [
        "admin (admin)",
        "mentor (mentor)",
        "one (trainee Trainee One, disabled)",
    ]
    command(department.root, "user", "enable", "one")
    log = json.loads(command(department.root, "log", "--last", 2, "--json").stdout)
    assert [entry["action"] for entry in log] == ["disabled an account", "enabled an account"]
    (found,) = command(department.root, "log", "--search", "SECOND import").stdout.splitlines()
    assert found.endswith("Mentor  imported  second")


@pytest.mark.parametrize(
    ("name", "password", "role", "trainee", "cause"),
    [
        (" MENTOR", PASSWORD, None, None, "already"),
        (" _ ", PASSWORD, None, None, "needs a name"),
        ("a\x1b[2J", PASSWORD, None, None, "needs a name"),
        ("new", "short", None, None, "10 to"),
        ("new", "aaaaaaaaaaaa", None, None, "easy to guess"),
        ("a long name", "A Long Name", None, None, "easy to guess"),
        ("new", PASSWORD, "owner", None, "not a role"),
        ("new", PASSWORD, "trainee", None, "say whose"),
        ("new", PASSWORD, "mentor", "Trainee Two", "sees all"),
        ("new", PASSWORD, None, "Trainee Tow", "no trainee named"),
    ],
)
def test_a_bad_account_is_refused(department, name, password, role, trainee, cause):
    with pytest.raises(Refusal, match=cause):
        accounts.add_account(department, name, password, role, trainee)
    assert len(accounts.list_accounts(department)) == 3


def test_there_is_always_an_admin(workspace, quick_hashes):
    with pytest.raises(Refusal, match="admin first"):
        accounts.add_account(workspace, "a", PASSWORD, "mentor")
    accounts.add_account(workspace, "a", PASSWORD)
    accounts.add_account(workspace, "b", PASSWORD, "admin")
    accounts.set_disabled(workspace, "b", True)
    with pytest.raises(Refusal, match="last admin"):
        accounts.set_disabled(workspace, "a", True)
    with pytest.raises(Refusal, match="last admin"):
        accounts.set_role(workspace, "a", "mentor")
    assert accounts.list_accounts(workspace)[0] == accounts.Account("a", "admin", None, False)


@pytest.mark.parametrize(
    "viewer", [Viewer("m", "mentor"), Viewer("t", "trainee", 1), Viewer("a", "admin", None, True)]
)
def test_only_an_admin_manages_accounts_backs_up_and_erases(department, viewer, tmp_path):
    seen = department.seen_by(viewer)
    attempts = [
        lambda: accounts.list_accounts(seen),
        lambda: accounts.add_account(seen, "new", PASSWORD),
        lambda: accounts.reset_password(seen, "admin", PASSWORD),
        lambda: accounts.set_disabled(seen, "one", True),
        lambda: accounts.set_role(seen, "mentor", "admin"),
        lambda: backup.back_up(seen, tmp_path),
        lambda: erasing.erase_trainee(seen, "Trainee Two"),
    ]
    if not viewer.can_edit:
        attempts += [lambda: audit.read_log(seen, "", 1), lambda: erasing.list_people(seen)]
    for attempt in attempts:
        with pytest.raises(Forbidden):
            attempt()
