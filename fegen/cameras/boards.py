"""The inner corners of a checkerboard in a photograph."""

import cv2
import numpy as np

_SEARCH_SIDE = 1280  # pixels; the detectors are slow, and less sure, on larger frames


def board_points(board: tuple[int, int]) -> np.ndarray:
    """(N, 3) inner corners in squares from the board's middle, in the order that they are found."""
    x, y = np.meshgrid(*(np.arange(count) - (count - 1) / 2 for count in board))
    return np.stack([x, y, np.zeros_like(x)], axis=-1).reshape(-1, 3)


def find_corners(image: np.ndarray, board: tuple[int, int]) -> np.ndarray | None:
    """(N, 2) pixels, or None unless the whole board is in the RGB image."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    shrink = min(1.0, _SEARCH_SIDE / max(grey.shape))
    size = [max(16, round(side * shrink)) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    found, corners = cv2.findChessboardCorners(small, board)
    if not found:  # the slower detector copes with more blur and distortion
        found, corners = cv2.findChessboardCornersSB(small, board, flags=cv2.CALIB_CB_EXHAUSTIVE)
    if not found:
        return None
    scale = np.divide(grey.shape[::-1], size)
    return _refined(grey, (corners.reshape(-1, 2) + 0.5) * scale - 0.5)


def _refined(grey: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Squares shrink toward a fisheye's rim, so each corner gets a window to suit its own."""
    gaps = np.linalg.norm(corners[:, None] - corners, axis=-1)
    nearest = np.sort(gaps, axis=1)[:, 1]
    largest = max(8, max(grey.shape) // 130)
    stop = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 50, 1e-3)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    refined = corners.astype(np.float32)
    for place, gap in enumerate(nearest):
        half = int(np.clip(0.4 * gap, 2, largest))
        point = refined[place : place + 1]
        refined[place] = cv2.cornerSubPix(smooth, point, (half, half), (-1, -1), stop).ravel()
    return refined.astype(float)
