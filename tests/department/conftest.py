from functools import partial

import pytest
from werkzeug.security import generate_password_hash

from engine.workflows import accounts
from tests.department.support import PASSWORD, application, store_trial


@pytest.fixture
def quick_hashes(monkeypatch):
    """The real hash is slow on purpose."""
    quick = partial(generate_password_hash, method="scrypt:1024:8:1")
    monkeypatch.setattr(accounts, "generate_password_hash", quick)


@pytest.fixture
def department(workspace, quick_hashes):
    """Two trainees with a trial each, and an account of each role."""
    store_trial(workspace, "first", "Trainee One")
    store_trial(workspace, "second", "Trainee Two")
    accounts.add_account(workspace, "admin", PASSWORD)
    accounts.add_account(workspace, "mentor", PASSWORD)
    accounts.add_account(workspace, "one", PASSWORD, trainee="trainee one")
    return workspace


@pytest.fixture
def server(workspace):
    with application(workspace) as built:
        yield built
