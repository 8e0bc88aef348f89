import zipfile

import av
import numpy as np
import pytest

from engine.errors import Forbidden, Refusal
from engine.readers.video import BrokenVideo, convert_video
from engine.viewer import Viewer
from engine.workflows import deleting, videos
from tests.review.helpers import PRESENTER, add_bare_trials, as_trainee, film, frame_numbers


@pytest.fixture
def trials(workspace):
    return add_bare_trials(workspace)[0]


def attach(workspace, trial, path):
    videos.attach_video(workspace, trial.id, path, path.name)


def states(workspace, trials):
    return [video.state for trial in trials for video in videos.list_videos(workspace, trial.id)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.avi", "mpeg4"), ("a.mp4", "libx264"), ("a.mov", "mpeg4"), ("a.mkv", "libx264")],
)
def test_every_frame_keeps_its_place_and_no_name_is_carried_over(tmp_path, name, codec):
    source, target = film(tmp_path / name, 3, 25, codec, title="Okafor"), tmp_path / "out"
    converted = convert_video(source, target)
    assert (converted.duration_s, converted.frame_rate) == (3, 25)
    assert frame_numbers(target) == list(range(75))
    written = target.read_bytes()
    assert b"Okafor" in source.read_bytes() and b"Okafor" not in written
    assert written.index(b"moov") < written.index(b"mdat")
    with av.open(str(target)) as container:
        keyframes = [i for i, frame in enumerate(container.decode(video=0)) if frame.key_frame]
    assert max(b - a for a, b in zip(keyframes, [*keyframes[1:], 75], strict=True)) <= 25


def test_a_fast_video_keeps_its_length(tmp_path):
    converted = convert_video(film(tmp_path / "a.mp4", 1, 120), tmp_path / "out")
    assert (converted.duration_s, converted.frame_rate) == (1, 60)


def test_a_phone_held_upright_is_shown_upright(tmp_path):
    convert_video(film(tmp_path / "a.mov", 0.2, rotation=90), tmp_path / "out")
    with av.open(str(tmp_path / "out")) as container:
        picture = list(container.decode(video=0))[1].to_ndarray(format="gray")
    # A quarter turn anticlockwise takes the first bar, which frame 1 sets, to the bottom.
    assert picture.shape == (192, 48) and picture[-8, 24] > 200 > picture[8, 24]


def test_a_file_that_breaks_off_gives_its_beginning(tmp_path):
    source = film(tmp_path / "a.avi", 10)
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    assert 2 < convert_video(source, tmp_path / "out").duration_s < 8
    assert frame_numbers(tmp_path / "out")[:60] == list(range(60))


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.mkv"])
def test_a_scrambled_file_is_converted_or_called_broken(tmp_path, name):
    source, random = film(tmp_path / name, 0.5), np.random.default_rng(0)
    whole, outcomes = np.fromfile(source, np.uint8), set()
    for damage in np.geomspace(1, len(whole), 25).astype(int):
        scrambled = whole.copy()
        scrambled[random.integers(len(whole), size=damage)] = random.integers(256, size=damage)
        scrambled.tofile(source)
        try:
            assert convert_video(source, tmp_path / "out").duration_s > 0
            outcomes.add("converted")
        except BrokenVideo:
            outcomes.add("broken")
    assert outcomes == {"converted", "broken"}


def test_a_playlist_cannot_fetch_another_file(tmp_path):
    film(tmp_path / "private.avi", 1)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.avi\n")
    with pytest.raises(BrokenVideo):
        convert_video(tmp_path / "a.mp4", tmp_path / "out")


def test_a_jigsaws_video_keeps_all_its_frames(real_data, tmp_path):
    with zipfile.ZipFile(real_data / "jigsaws" / "Knot_Tying.zip") as archive:
        source = archive.extract("Knot_Tying/video/Knot_Tying_F001_capture1.avi", tmp_path)
    with av.open(source) as container:
        frames = container.streams.video[0].frames
    assert convert_video(source, tmp_path / "out").duration_s == pytest.approx(frames / 30)


def test_a_broken_video_costs_only_itself(workspace, trials, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"not a video" * 100)
    attach(workspace, trials[1], film(tmp_path / "good.avi", 1))
    attach(workspace, trials[0], tmp_path / "bad.mp4")
    videos.convert_waiting(workspace)
    assert states(workspace, trials) == ["broken", "ready"]
    assert videos.list_videos(workspace, trials[0].id)[0].trouble.startswith("bad.mp4 is not")
    assert not videos.any_waiting(workspace)
    with pytest.raises(Refusal, match=r"notes\.txt is not a video"):
        videos.attach_video(workspace, trials[0].id, tmp_path / "bad.mp4", "notes.txt")


def test_the_video_being_opened_overtakes_the_one_under_way(workspace, trials, tmp_path):
    for trial in reversed(trials):
        attach(workspace, trial, film(tmp_path / f"{trial.attempt}.avi", 3 + trial.attempt))
    seen = []

    def progress(share, message):
        if share and len(seen) == 1:
            videos.convert_first(workspace, trials[2].id)
        if (now := states(workspace, trials)) not in seen:
            seen.append(now)

    videos.convert_waiting(workspace, progress)
    assert seen[1] == ["waiting", "waiting", "ready"]
    assert states(workspace, trials) == ["ready"] * 3


def test_a_length_that_disagrees_is_pointed_out_until_it_is_lined_up(workspace, trials, tmp_path):
    for trial, extra_s in zip(trials, (0.6, -5, 4), strict=True):
        attach(workspace, trial, film(tmp_path / "a.avi", trial.duration_s + extra_s, rate=5))
    videos.convert_waiting(workspace)
    usual, short, long = (videos.list_videos(workspace, trial.id)[0] for trial in trials)
    assert usual.trouble is None and "shorter" in short.trouble and "longer" in long.trouble
    videos.set_offset(workspace, long.id, 3.5)
    [lined_up] = videos.list_videos(workspace, trials[2].id)
    assert (lined_up.offset_s, lined_up.trouble) == (3.5, None)
    with pytest.raises(Refusal):
        videos.set_offset(workspace, long.id, float("nan"))


def test_only_mentors_and_its_own_trainee_get_a_video(workspace, trials, tmp_path):
    trial, source = trials[0], film(tmp_path / "a.avi", 1)
    attach(workspace, trial, source)
    attach(workspace, trial, source)
    videos.convert_waiting(workspace)
    [video] = videos.list_videos(workspace, trial.id)
    own = as_trainee(workspace, trial)
    assert videos.video_file(own, trial.id, video.id).exists()
    stranger = workspace.seen_by(Viewer("Other", "trainee", trial.trainee_id + 1))
    for viewer, trial_id in (
        (stranger, trial.id),
        (workspace.seen_by(PRESENTER), trial.id),
        (own, trials[1].id),
    ):
        with pytest.raises(Refusal):
            videos.video_file(viewer, trial_id, video.id)
    with pytest.raises(Forbidden):
        attach(own, trial, source)


def test_emptying_the_bin_removes_both_files_of_a_video(workspace, trials, tmp_path):
    attach(workspace, trials[0], film(tmp_path / "a.avi", 1))
    videos.convert_waiting(workspace)
    [video] = videos.list_videos(workspace, trials[0].id)
    deleting.move_to_bin(workspace, "video", [video.id])
    assert states(workspace, trials) == [] and len(list(workspace.files.kept.iterdir())) == 2
    deleting.empty_bin(workspace)
    assert list(workspace.files.kept.iterdir()) == []
