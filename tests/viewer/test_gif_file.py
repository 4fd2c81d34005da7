import io
import tracemalloc

import numpy as np
from PIL import Image, ImageSequence

from squirrel_gym.viewer.gif_file import GifFile


def decoded(file):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(file.to_bytes())))
    return [(np.array(each.convert("RGB")), each.info["duration"]) for each in frames]


def test_frames_come_back_padded_and_repeats_are_joined():
    rng = np.random.default_rng(0)
    sizes = (9, 9), (9, 9), (12, 7), (5, 14)
    frames = [255 * rng.integers(2, size=(*size, 3), dtype=np.uint8) for size in sizes]
    file = GifFile(frames[0], 2, "black")
    for index in 0, 1, 2, 2, 3:
        file.add(frames[index], 3)
    pictures, durations = zip(*decoded(file), strict=True)
    assert durations == (50, 30, 60, 30)
    for picture, frame in zip(pictures, frames, strict=True):
        expected = np.zeros((12, 14, 3))
        expected[: len(frame), : frame.shape[1]] = frame
        assert np.array_equal(picture, expected)


def test_a_single_frame():
    ((picture, duration),) = decoded(GifFile(np.zeros((2, 3, 3), np.uint8), 7, "black"))
    assert picture.shape == (2, 3, 3) and duration == 70


def test_frames_are_not_kept():
    frame = np.zeros((200, 200, 3), np.uint8)
    file = GifFile(frame, 2, "black")
    tracemalloc.start()
    try:
        for index in range(200):
            frame[index, index] = frame[-1 - index, index] = 255
            file.add(frame, 2)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 200 * 200 * 200 / 8
