"""A replay as an animated GIF, with what happened in words below each frame."""

from collections.abc import Iterator, Sequence

from PIL import Image

from dinocards._core.batch import Replay
from dinocards._drawing import raster
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._util import checks
from dinocards._util.files import FilePath, replacing
from dinocards._viewer.frames import Frame, Playback, check_steps

MAX_STEPS = 1000  # Pillow holds every frame until the file is written
STEP_MS, INTERLUDE_MS, END_MS = 1400, 4000, 5000
_PALETTE_SAMPLES = 8


def write_gif(replay: Replay, path: FilePath, *, observer: Observer = None) -> None:
    """`observer` is a seat, SPECTATOR, or None for all cards."""
    check_steps(replay, MAX_STEPS, "a GIF")
    if observer is not None and observer != SPECTATOR:
        observer = checks.integer(observer, 0, replay.make().num_players - 1, "seat")
    frames = [frame for (seen,) in Playback(replay, [observer]).steps(replay) for frame in seen]
    durations = [INTERLUDE_MS if frame.interlude else STEP_MS for frame in frames[:-1]] + [END_MS]
    with replacing(path) as scratch, scratch.open("ab") as file:
        images = _in_one_palette(frames)
        next(images).save(
            file, "GIF", save_all=True, append_images=images, duration=durations, loop=0
        )


def _image(frame: Frame) -> Image.Image:
    # An interlude's picture says all that its event does, and more clearly.
    events = frame.events[:-1] if frame.interlude else frame.events
    caption = " ".join([f"Step {frame.step}.", *(event["text"] for event in events)])
    return raster.image(frame.picture, caption)


def _in_one_palette(frames: Sequence[Frame]) -> Iterator[Image.Image]:
    """With the same colours throughout, nothing flickers and only changes are stored."""
    samples = [_image(frame) for frame in frames[:: -(-len(frames) // _PALETTE_SAMPLES)]]
    width, height = samples[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for place, sample in enumerate(samples):
        sheet.paste(sample, (0, height * place))
    palette = sheet.quantize(255, Image.Quantize.FASTOCTREE)  # one more is for "unchanged"
    for frame in frames:
        yield _image(frame).quantize(palette=palette, dither=Image.Dither.NONE)
