"""What a camera sees: how much of its frame, how widely, and whether that is believable."""

import numpy as np

from fegen.cameras.camera import Camera
from fegen.errors import FegenError


def frame_grid(size: tuple[int, int], count: int) -> np.ndarray:
    """(count, count, 2) pixels spread evenly over a frame, its corners included."""
    return np.stack(np.meshgrid(*(np.linspace(0, side - 1, count) for side in size)), axis=-1)


def in_frame(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(((pixels >= -0.5) & (pixels <= np.subtract(size, 0.5))).all(axis=-1))


def angles_of(rays: np.ndarray) -> np.ndarray:
    """Radians from the optical axis."""
    return np.arctan2(np.hypot(rays[..., 0], rays[..., 1]), rays[..., 2])


def rays_at(angle: np.ndarray | float, azimuth: np.ndarray | float) -> np.ndarray:
    """Unit rays by their angle from the axis and their direction, clockwise from the right."""
    sine = np.sin(angle)
    parts = np.broadcast_arrays(sine * np.cos(azimuth), sine * np.sin(azimuth), np.cos(angle))
    return np.stack(parts, axis=-1)


def seen_rays(camera: Camera, count: int) -> np.ndarray:
    """(N, 3) rays of a grid over the frame, and of the lens's edge where that lies inside it."""
    grid = camera.unproject(frame_grid(camera.size, count)).reshape(-1, 3)
    rim = rays_at(camera.edge - 1e-6, np.linspace(0, 2 * np.pi, 2 * count, endpoint=False))
    return np.concatenate(
        [grid[~np.isnan(grid[:, 0])], rim[in_frame(camera.project(rim), camera.size)]]
    )


def widest_angle(camera: Camera) -> float:
    """The largest angle from the axis that the frame holds, in radians."""
    return float(angles_of(seen_rays(camera, 64)).max(initial=1e-6))


def seen_fraction(camera: Camera, count: int = 48) -> float:
    return float(np.isfinite(camera.unproject(frame_grid(camera.size, count))[..., 0]).mean())


def field_of_view(camera: Camera, direction: tuple[float, float]) -> float:
    """Degrees seen within the frame along the line through the principal point."""
    azimuth = np.arctan2(direction[1] / camera.focal[1], direction[0] / camera.focal[0])
    angles = np.linspace(0, camera.edge, 8192)
    rays = rays_at(angles, np.array([[azimuth], [azimuth + np.pi]]))
    seen = in_frame(camera.project(rays), camera.size)
    return float(np.degrees((angles * seen).max(axis=1).sum()))


def refuse_implausible(camera: Camera) -> None:
    """Catch numbers that are in the wrong order, units or image size."""
    (width, height), (fx, fy), (cx, cy) = camera.size, camera.focal, camera.centre
    with np.errstate(all="ignore"):
        scale = fx * camera.lens.scale

    def off_middle(across: int, down: int) -> float:
        return max(abs(cx / across - 0.5), abs(cy / down - 0.5))

    if not in_frame(np.array(camera.centre), camera.size):
        fault = f"its centre ({cx:g}, {cy:g}) lies outside its {width}x{height} frame"
    elif off_middle(height, width) < 0.05 and off_middle(width, height) > 0.1:
        fault = f"its centre ({cx:g}, {cy:g}) suggests {height}x{width}, not {width}x{height}"
    elif not 1 / 3 < fx / fy < 3:
        fault = f"its focal lengths {fx:g} and {fy:g} differ more than threefold"
    elif not max(camera.size) / 50 < scale < max(camera.size) * 200:
        fault = f"its focal length comes to {scale:.4g} pixels in a {width}x{height} frame"
    elif (seen := seen_fraction(camera)) < 0.05:
        fault = (
            f"it sees {seen:.1%} of its frame, and ends "
            f"{np.degrees(camera.edge):.1f} degrees from the axis"
        )
    else:
        return
    raise FegenError(
        f"the lens is implausible: {fault}. Check the image size, the model, the order of the "
        "numbers, and that lengths are in pixels"
    )
