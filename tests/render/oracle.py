"""A plain float64 NumPy renderer, which shares nothing with the kernels."""

import numpy as np


def source_positions(camera, homography, offset=(0.0, 0.0)):
    """(H, W, 2) source pixels of the frame's pixels; NaN where unseen or behind."""
    width, height = camera.size
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + offset
    return through(camera.unproject(pixels), homography)


def through(rays, homography):
    points = rays @ homography.T
    return points[..., :2] / np.where(points[..., 2:] > 0, points[..., 2:], np.nan)


def inside(positions, shape, margin=0.0):
    """Where positions lie on an image of `shape`, at least `margin` from its edge."""
    far = np.array(shape[1::-1]) - 0.5 - margin
    return ((positions >= margin - 0.5) & (positions < far)).all(axis=-1)


def nearest(plane, positions, fill):
    on = inside(positions, plane.shape)
    x, y = np.floor(positions[on] + 0.5).astype(int).T
    result = np.full(on.shape, fill, plane.dtype)
    result[on] = plane[y, x]
    return result


def bilinear(image, positions):
    """Colours at finite (..., 2) positions; past the edge, the edge's colour."""
    last = np.array(image.shape[1::-1]) - 1
    positions = positions.clip(0, last)
    low = np.floor(positions).astype(int)
    high = np.minimum(low + 1, last)
    fx, fy = np.moveaxis(positions - low, -1, 0)[..., None]
    rows = [
        image[y[..., 1], low[..., 0]] * (1 - fx) + image[y[..., 1], high[..., 0]] * fx
        for y in (low, high)
    ]
    return rows[0] * (1 - fy) + rows[1] * fy


def subpixel_rays(camera, side=6):
    """(side², H, W, 3) rays of an even grid inside each pixel."""
    width, height = camera.size
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)
    steps = (np.arange(side) + 0.5) / side - 0.5
    return np.array([camera.unproject(pixels + np.array([x, y])) for y in steps for x in steps])


def supersampled(image, rays, homography, where):
    """The mean colour over `subpixel_rays`, for the pixels in `where`; NaN if one is unseen."""
    positions = through(rays[:, where], homography)
    colours = bilinear(image, np.nan_to_num(positions)).mean(axis=0)
    return np.where(np.isnan(positions).any(axis=(0, 2))[:, None], np.nan, colours)


def shrinkage(positions):
    """The most source pixels that one output pixel spans, along its row or its column."""
    by_y, by_x = np.gradient(positions, axis=(0, 1))
    return np.maximum(np.linalg.norm(by_x, axis=-1), np.linalg.norm(by_y, axis=-1))


def psnr(errors):
    return 10 * np.log10(255**2 / np.nanmean(np.square(errors)))
