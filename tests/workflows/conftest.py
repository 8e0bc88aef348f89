"""What the tests of importing share."""

import pytest

from engine.workflows.importing import import_paths
from engine.workflows.importing_questions import Answers
from tests.readers.files import write


@pytest.fixture
def bring(workspace, tmp_path):
    def bring(contents, simulated=False, **answers):
        paths = [write(tmp_path / "in", name, content) for name, content in contents.items()]
        return import_paths(workspace, paths, answers=Answers(**answers), simulated=simulated)

    return bring
