"""One sample's numbers at a layer as a picture: a tile for each channel, or a cell for each neuron."""

import math

import numpy as np

from autograd.ops import Array
from autograd.show.scene import BROKEN, INK, NEGATIVE, POSITIVE, RULE
from nn.show.image_grid import as_images, peak_of

MOST_MAPS = 16
_MOST_PIXELS, _FEWEST_PIXELS = 224, 120  # to a side; the least is for thin lines between tiles
_MOST_NEURONS_APART = 144


def looks_like_images(x: Array) -> bool:
    """Whether a batch has channels, or is of squares that have no negative pixel or MNIST's size."""
    if x.ndim == 4:
        return True
    side = math.isqrt(x[0].size)
    square = x.shape[1:] in ((side * side,), (side, side)) and side >= 8
    return square and x.dtype.kind == "f" and (side == 28 or bool(x.min() >= 0))


def input_colors(x: Array) -> Array:
    """An input, in its own colours if it has three channels."""
    if x.ndim == 3 and (image := as_images(x[None])[0]).ndim == 3:
        return _tiled(255 * image[None, ..., :3])
    return colors(channels_first(x), signed=False)


def channels_first(x: Array) -> Array:
    """An input image, or its δ, with its channels on the first axis."""
    last = x.ndim == 3 and x.shape[2] in (1, 3, 4) and min(x.shape[:2]) > 4
    return np.moveaxis(x, -1, 0) if last else x


def colors(x: Array, signed: bool) -> Array:
    """A square of RGBA. Blue is positive and orange negative, or if nothing is negative it is grey."""
    tiles = _shrunk(_as_tiles(np.asarray(x, float)))
    shares = np.clip(np.nan_to_num(tiles / peak_of(tiles)), -1, 1)[..., None]
    positive = POSITIVE if signed or (tiles < 0).any() else INK
    full = np.where(shares > 0, rgb(positive), rgb(NEGATIVE))
    painted = 255 + (full - 255) * np.abs(shares)
    return _tiled(np.where(np.isfinite(tiles)[..., None], painted, rgb(BROKEN)))


def rgb(color: str) -> Array:
    """A colour such as "#1f63ad" as three numbers."""
    return np.array(list(bytes.fromhex(color[1:])))


def _as_tiles(x: Array) -> Array:
    if x.ndim >= 2:
        return x.reshape(-1, *x.shape[-2:])[:MOST_MAPS]
    side = math.ceil(math.sqrt(x.size))
    if x.size <= _MOST_NEURONS_APART and not (side >= 8 and side * side == x.size):
        return x.reshape(-1, 1, 1)
    return np.reshape(np.pad(x, (0, -x.size % side)), (1, -1, side))


def _shrunk(tiles: Array) -> Array:
    """Each pixel shows the number of largest size in its block, so that no outlier is hidden."""
    count, rows, columns = tiles.shape
    block = math.ceil(max(rows, columns) * math.ceil(math.sqrt(count)) / _MOST_PIXELS)
    padded = np.pad(tiles, [(0, 0), (0, -rows % block), (0, -columns % block)])
    blocks = padded.reshape(count, -1, block, padded.shape[2] // block, block)
    high, low = blocks.max(axis=(2, 4)), blocks.min(axis=(2, 4))
    return np.asarray(np.where(high >= -low, high, low))


def _tiled(tiles: Array) -> Array:
    """Tiles of RGB in rows, each with a thin frame, in the middle of a square."""
    count, rows, columns, _ = tiles.shape
    across = min(count, math.ceil(math.sqrt(count * rows / columns)))
    down = math.ceil(count / across)
    zoom = math.ceil(_FEWEST_PIXELS / max(across * columns, down * rows))
    height, width = rows * zoom + 1, columns * zoom + 1
    side = max(down * height, across * width) + 1
    square = np.zeros((side, side, 4))  # transparent where there is no tile
    for i, tile in enumerate(tiles.round()):
        top = (side - down * height) // 2 + i // across * height
        left = (side - across * width) // 2 + i % across * width
        square[top : top + height + 1, left : left + width + 1] = [*rgb(RULE), 255]
        square[top + 1 : top + height, left + 1 : left + width, :3] = tile.repeat(zoom, 0).repeat(
            zoom, 1
        )
    return square
