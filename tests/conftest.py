import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from benchmarks.real_data import REAL_DATA, jigsaws_trials
from engine.store.workspace import Workspace
from engine.workflows import assessing, demo, skill
from engine.workflows.catalogue import list_tasks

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


@pytest.fixture(scope="session")
def learned_demo(tmp_path_factory, worker_id):
    """A folder that holds a small simulated cohort, learned and validated. Copy it to use it."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "learned-demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            building = Workspace(tmp_path_factory.mktemp("building") / "workspace")
            demo.load_demo(building, people=4, attempts=3)
            for task in list_tasks(building):
                assessing.assess_all(building, task)
                skill.validate(building, task)
            building.close()
            building.root.rename(folder)
    return folder


@pytest.fixture
def demo_workspace(learned_demo, tmp_path):
    """Two tasks, each with three attempts by Sim A to Sim D."""
    opened = Workspace(shutil.copytree(learned_demo, tmp_path / "demo"))
    yield opened
    opened.close()
