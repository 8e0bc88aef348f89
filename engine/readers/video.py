"""Turn a video into one that every browser plays and seeks: H.264 at an even frame rate.

Only the picture is carried over. Sound and metadata, which may hold a name, are left behind.
"""

import errno
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av

from engine.errors import Refusal
from engine.progress import Progress, silent

LONGEST_SIDE = 1280
HIGHEST_RATE = 60
LONGEST_S = 4 * 3600

# FFmpeg also reads playlists, which would have it open whatever files or hosts they name.
_ONLY_VIDEO_FILES = {"format_whitelist": "avi,mov,matroska", "protocol_whitelist": "file"}
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ENCODING = {"preset": "veryfast", "crf": "23", "bf": "0"}
_UPRIGHT = {90: ["cclock"], 180: ["clock", "clock"], 270: ["clock"]}


class BrokenVideo(Refusal):
    """The fault lies in the file. The message reads on from the file's name."""


@dataclass(frozen=True)
class Converted:
    duration_s: float
    frame_rate: float


def convert_video(source: Path, target: Path, progress: Progress = silent) -> Converted:
    """Write `source` to `target` as MP4. A file that breaks off gives the part before the break."""
    try:
        with av.open(str(source), options=_ONLY_VIDEO_FILES, metadata_errors="ignore") as container:
            converted = _convert(container, target, progress)
    except (av.FFmpegError, ValueError) as error:
        if getattr(error, "errno", None) in _DISK_FULL:
            raise
        raise _broken("is not an AVI, MP4, MOV or MKV video, or is damaged") from error
    if not converted:
        raise _broken("holds no picture that can be read")
    return converted


def _convert(container: Any, target: Path, progress: Progress) -> Converted | None:
    stream = container.streams.best("video")
    frames = _decoded(container, stream) if stream else iter(())
    first = next(frames, None)
    if first is None:
        return None
    rate = Fraction(min(stream.guessed_rate or stream.average_rate or 30, HIGHEST_RATE))
    expected = (container.duration or 0) / av.time_base * rate
    pictures = _evened(_timed(chain([first], frames), stream, rate), _filters(stream, first, rate))
    count = _encode(pictures, target, rate, float(expected), progress)
    return Converted(float(count / rate), float(rate)) if count else None


def _broken(cause: str) -> BrokenVideo:
    return BrokenVideo(f"{cause}; save it again from its recorder and attach the new file.")


def _decoded(container: Any, stream: Any) -> Iterator[av.VideoFrame]:
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):  # the frame before a damaged one is shown in its place
                yield from packet.decode()


def _timed(frames: Iterator[av.VideoFrame], stream: Any, rate: Fraction) -> Iterator[Any]:
    """The frames, with times that start from zero."""
    # AVI stores no presentation times, and those guessed for DivX come out of order.
    by_decoding = stream.container.format.name == "avi"
    start, step = None, round(1 / (rate * stream.time_base))
    latest = -step
    for frame in frames:
        stamp = frame.dts if by_decoding else frame.pts
        if start is None and stamp is not None:
            start = stamp - latest - step
        frame.pts = latest = latest + step if stamp is None or start is None else stamp - start
        if latest * stream.time_base > LONGEST_S:
            raise BrokenVideo(f"runs for over {LONGEST_S // 3600} hours; attach a shorter cut.")
        yield frame


def _filters(stream: Any, first: av.VideoFrame, rate: Fraction) -> av.filter.Graph:
    width, height = first.width * (stream.sample_aspect_ratio or 1), first.height
    shrink = min(1, LONGEST_SIDE / max(width, height))
    width, height = (2 * max(1, round(side * shrink / 2)) for side in (width, height))
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(template=stream, width=first.width, height=first.height),
        graph.add("fps", str(rate)),
        graph.add("scale", f"{width}:{height}"),
        graph.add("setsar", "1"),
        *(graph.add("transpose", turn) for turn in _UPRIGHT.get(first.rotation % 360, [])),
        graph.add("format", "yuv420p"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _evened(frames: Iterator[av.VideoFrame], graph: av.filter.Graph) -> Iterator[Any]:
    for frame in chain(frames, [None]):
        graph.push(frame)
        try:
            while True:
                yield graph.pull()
        except (av.BlockingIOError, av.EOFError):
            continue


def _encode(
    pictures: Iterator[av.VideoFrame],
    target: Path,
    rate: Fraction,
    expected: float,
    progress: Progress,
) -> int:
    count = 0
    with av.open(str(target), "w", format="mp4", options={"movflags": "+faststart"}) as output:
        stream: Any = output.add_stream("libx264", rate=rate, options=_ENCODING)
        stream.gop_size = max(1, round(rate))  # a keyframe each second keeps seeking quick
        stream.thread_count = 1  # the other cores are for imports and learning
        for picture in pictures:
            if not count:
                stream.width, stream.height = picture.width, picture.height
            picture.pts, picture.time_base = count, 1 / rate
            picture.pict_type = av.video.frame.PictureType.NONE
            output.mux(stream.encode(picture))
            count += 1
            if count % stream.gop_size == 0:
                progress(count / max(expected, count), "Converting")
        if count:
            output.mux(stream.encode())
    return count
