"""The paper's texture and digit descriptors, and its random splits."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import fftconvolve

from benchmarks.real_data import REAL_DATA
from engine.arrays import Floats, Ints
from engine.tensor.descriptors import covariance

TEXTURES = {
    5: (77, 84, 55, 53, 24),
    10: (4, 9, 19, 21, 24, 28, 29, 36, 37, 38),
    16: (3, 4, 5, 6, 9, 21, 24, 29, 32, 33, 54, 55, 57, 68, 77, 84),
}
BLOCK = 32
DRAWS = 10


def texture_descriptors(count: int) -> tuple[Floats, Ints]:
    """A 5 × 5 covariance of intensity and its absolute derivatives for each 32 × 32 block."""
    descriptors, labels = [], []
    with np.load(REAL_DATA / "images" / "brodatz.npz") as images:
        for number in TEXTURES[count]:
            image = images[f"D{number}"] / 255
            dy, dx = np.gradient(image)
            derivatives = np.abs([dx, dy, np.gradient(dx, axis=1), np.gradient(dy, axis=0)])
            features = np.stack([image, *derivatives], axis=-1)
            for top in range(0, image.shape[0], BLOCK):
                for left in range(0, image.shape[1], BLOCK):
                    block = features[top : top + BLOCK, left : left + BLOCK]
                    descriptors.append(covariance(block.reshape(BLOCK**2, -1)))
                    labels.append(number)
    return np.array(descriptors), np.array(labels)


def gabor(orientation: int, scale: int, width: float) -> np.ndarray:
    """Equation 18's wavelet, whose envelope as printed has `width` 2π."""
    y, x = np.mgrid[-15:16, -15:16]
    k, angle = 2 ** ((1 - scale) / 2), np.pi * orientation / 4
    envelope = (k / width) ** 2 * np.exp(-((k / width) ** 2) * (x**2 + y**2) / 2)
    wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle)))
    return envelope * (wave - np.exp(-(width**2) / 2))


def digit_descriptors(width: float, position: bool = False) -> tuple[Floats, Ints]:
    """A 9 × 9 covariance of intensity and eight Gabor magnitudes for each digit.

    With `position` it is 11 × 11: each pixel's x and y are added, as the paper does for faces.
    """
    with np.load(REAL_DATA / "images" / "usps_1234.npz") as digits:
        images, labels = digits["images"] / 255, digits["labels"].astype(np.int64)
    responses = [
        np.abs(fftconvolve(images, gabor(orientation, scale, width)[None], "same", axes=(1, 2)))
        for scale in range(2)
        for orientation in range(4)
    ]
    planes = np.broadcast_arrays(images, *responses, *(np.mgrid[:16, :16] if position else ()))
    features = np.stack(planes, axis=-1).reshape(len(images), -1, len(planes))
    return np.array([covariance(pixels) for pixels in features]), labels


def draws(labels: Ints, training: int, total: int) -> Iterator[tuple[Ints, Ints]]:
    """Pick `total` samples of each class at random, and `training` of those to train on."""
    for seed in range(DRAWS):
        random = np.random.default_rng(seed)
        picked = np.array(
            [random.permutation(np.flatnonzero(labels == c))[:total] for c in np.unique(labels)]
        )
        yield picked[:, :training].ravel(), picked[:, training:].ravel()
