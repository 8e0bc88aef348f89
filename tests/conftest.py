import pytest
from hypothesis import settings

from benchmarks.real_data import REAL_DATA, jigsaws_trials
from engine.store.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real recordings are absent; point SURGEME_TEST_DATA at their folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def suturing(real_data):
    return jigsaws_trials("Suturing")


@pytest.fixture(scope="session")
def knot_tying(real_data):
    return jigsaws_trials("Knot_Tying")


@pytest.fixture
def workspace(tmp_path):
    opened = Workspace(tmp_path / "workspace")
    yield opened
    opened.close()
