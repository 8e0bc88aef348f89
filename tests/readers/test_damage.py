"""Truncated and scrambled files give a recording or a refusal, and nothing else."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.real_data import SCALES
from engine.errors import Refusal
from engine.readers.archives import members, opened
from engine.readers.formats import open_file
from engine.readers.labels import LabelSheet
from engine.readers.mapping import Answers, Source
from tests.readers import files
from tests.readers.files import as_workbook, assert_is_motion, read, write, zipped
from tests.readers.test_sheets import ROSTER

ARMS = {"left": "PSM2", "right": "PSM1"}
RECORDINGS = {
    "plain.csv": (files.plain(20), {}),
    "jigsaws.txt": (files.jigsaws(15), {}),
    "rosma.csv": (files.rosma(15), {}),
    "compass.csv": (files.compass(20), {"rate": 30}),
    "recorder.csv": (files.recorder(20), ARMS),
    "rostopic.csv": (files.rostopic(20), {"left": "tool"}),
    "ndi.tsv": (files.ndi(20), {"rate": 40, "left": "Port 1", "right": "Port 2"}),
    "plus.mha": (files.plus(20), {"right": "Needle"}),
    "plain.xlsx": (as_workbook(list(csv.reader(io.StringIO(files.plain(20))))), {}),
}
SHEETS = {
    "roster.csv": ROSTER,
    "meta.txt": "a\t\tN\t13\t\t3\t2\t1\t2\t2\t3\r\nb\t\tE\t17\t\t4\t2\t2\t3\t3\t3\r\n",
    "labels.txt": "1 30 G1 \r\n31 60 G2 \r\n61 99 G3 \r\n",
    "labels.csv": "trial,start_s,end_s,gesture\na,0,1.5,G1\na,1.5,3,G2\n",
}
SEEDS = st.integers(0, 2**32)


def scrambled(content, seed):
    rng, data = np.random.default_rng(seed), bytearray(files.as_bytes(content))
    for _ in range(rng.choice([1, 1, 3, 20])):
        at, size = rng.integers(len(data) + 1), rng.choice([1, 1, 8, 300])
        marks = bytes(rng.choice(list(b'\n\t ,;."-e:09\0'), size).tolist())
        source = rng.integers(len(data) + 1)
        choices = (b"", rng.bytes(size), marks, data[source : source + size])
        data[at : at + size * rng.integers(2)] = choices[rng.integers(4)]
    return bytes(data[: rng.integers(len(data) + 1)] if rng.random() < 0.2 else data)


def use(path, answers):
    """Read a file as the importer would. A refusal is one line."""
    try:
        found = open_file(path, path.name)
        if isinstance(found, Source):
            return read(path, **answers).cleaned()
        if isinstance(found, LabelSheet):
            found.read(path.name, Answers())
        else:
            found.read(Answers(), SCALES)
    except Refusal as refusal:
        assert "\n" not in str(refusal)
    return None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module", params=[(1, "SQLITE3"), (2, "SQLITE3"), (2, "MCAP")])
def bag(request, tmp_path_factory):
    name = "a.bag" if request.param[0] == 1 else "a"
    return files.write_bag(tmp_path_factory.mktemp("bag") / name, *request.param)


def assert_whole(recording):
    for hand in recording.hands.values() if recording else ():
        for values in (v for v in vars(hand).values() if v is not None):
            assert len(values) == len(recording.times)
            assert np.isfinite(values[~np.isnan(hand.position[:, 0])]).all()


@pytest.mark.parametrize("name", RECORDINGS)
@given(share=st.floats(0, 1))
def test_a_truncated_recording_is_right_or_refused(folder, name, share):
    content, answers = RECORDINGS[name]
    cut = content[: int(share * len(content))]
    if recording := use(write(folder, name, cut), answers):
        assert_is_motion(recording, list(recording.hands))


@pytest.mark.parametrize("name", RECORDINGS)
@given(seed=SEEDS)
def test_a_scrambled_recording(folder, name, seed):
    content, answers = RECORDINGS[name]
    assert_whole(use(write(folder, name, scrambled(content, seed)), answers))


@pytest.mark.parametrize("name", SHEETS)
@given(seed=SEEDS)
def test_a_scrambled_sheet(folder, name, seed):
    assert use(write(folder, name, scrambled(SHEETS[name], seed)), {}) is None


def test_a_scrambled_bag(folder, bag):
    content = bag.read_bytes()
    assert use(write(folder, bag.name, content[: len(content) // 2]), ARMS) is None
    for seed in range(6):
        assert_whole(use(write(folder, bag.name, scrambled(content, seed)), ARMS))


@given(seed=SEEDS)
def test_a_scrambled_zip_yields_true_bytes_or_refusals(folder, seed):
    content = zipped({"a.csv": ROSTER, "inner.zip": zipped({"b.csv": ROSTER})})
    for member in members([write(folder, "a.zip", scrambled(content, seed))], folder):
        try:
            with opened(member) as stream:
                found = stream.read()
        except Refusal:
            continue
        assert found == ROSTER.encode()
