"""A calibration from photographs of a checkerboard."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import degrees, hypot
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from fegen.cameras.boards import board_points, find_corners
from fegen.cameras.bundle import Scene, adjust, pose_from_rays
from fegen.cameras.camera import Camera
from fegen.cameras.circle import with_circle
from fegen.cameras.fit import fit_rays
from fegen.cameras.lens import Lens
from fegen.cameras.models import KannalaBrandt, Mei
from fegen.cameras.survey import angles_of, refuse_implausible, widest_angle
from fegen.errors import BadRecord, FegenError
from fegen.images import IMAGE_SUFFIXES, read_rgb

MIN_VIEWS = 3


@dataclass(frozen=True)
class View:
    path: Path
    error: float | None = None
    """RMS distance in pixels between its corners and their projections."""
    dropped: str | None = None
    """Why it was not used."""


@dataclass(frozen=True)
class Calibration:
    camera: Camera
    views: tuple[View, ...]
    rms: float
    flat_rms: float
    """With a perfectly flat board; more than `rms` where the board proved to be bowed."""
    reach: float
    """Degrees from the axis of the outermost corner. Past that, the lens is extrapolated."""

    def summary(self) -> str:
        used = sum(view.dropped is None for view in self.views)
        return f"{self.rms:.3f} px RMS over {used} of {len(self.views)} photographs"

    def report(self) -> str:
        width = max(len(view.path.name) for view in self.views)
        lines = [
            f"{view.path.name:{width}}  {'' if view.error is None else f'{view.error:.3f} px':>9}"
            + (f"  dropped: {view.dropped}" if view.dropped else "")
            for view in self.views
        ]
        widest = degrees(widest_angle(self.camera))
        lines += ["", f"{self.camera.lens.model}: {self.summary()}"]
        if self.flat_rms > self.rms:
            lines += [f"That allows for a bowed board; taken as flat, {self.flat_rms:.3f} px."]
        lines += [
            f"The boards reach {self.reach:.0f} degrees from the axis, the frame {widest:.0f}."
        ]
        if widest > self.reach + 15:
            lines += ["The rim is extrapolated: add boards near it, or end the lens with --circle."]
        return "\n".join(lines)


def photographs_in(paths: Iterable[Path]) -> list[Path]:
    """These files, and the images in these folders."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        images = (file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES)
        found += sorted(file for file in images if not file.name.startswith("."))
    return list(dict.fromkeys(found))


def calibrate(
    photographs: Sequence[Path],
    board: tuple[int, int],
    model: type[Lens] = Mei,
    *,
    circle: str | Path | None = None,
    name: str = "calibrated",
) -> Calibration:
    """`board` counts inner corners. Views that fit far worse than the rest are dropped."""
    if not (3 <= min(board) <= max(board) <= 50):
        raise FegenError("a board has from 3 to 50 inner corners each way")
    size, found, views = _detect(photographs, board)
    paths = list(found)
    # Kannala-Brandt converges from afar and suits any lens, so it judges the views.
    scene = _first_guess(size, board_points(board), np.array(list(found.values())))
    unit = max(1.0, hypot(*size) / 1500)  # pixels; corners are less sharp in a large frame
    while True:
        scene = adjust(scene, soft=unit)
        errors = scene.errors()
        good = errors <= max(2.5 * np.median(errors), 0.5 * unit)
        if good.all() or good.sum() < MIN_VIEWS:
            break
        for place in np.flatnonzero(~good):
            views[paths[place]] = View(paths[place], errors[place], "far worse than the others")
        paths = list(compress(paths, good))
        scene = replace(scene, poses=scene.poses[good], corners=scene.corners[good])
    if scene.rms() > 3 * unit:
        raise FegenError(
            f"no lens fits these boards: the corners miss by {scene.rms():.1f} px. Use one "
            "camera at one zoom, a flat board, and no stabilisation or digital lens"
        )
    _refuse_alike(scene)
    flat = _in_model(scene, model)
    bowed = adjust(flat, bow=True)
    scene = bowed if bowed.rms() < 0.95 * flat.rms() and _unfolded(bowed) else flat
    refuse_implausible(scene.camera)
    camera = scene.camera if circle is None else with_circle(scene.camera, circle)
    views |= {path: View(path, error) for path, error in zip(paths, scene.errors(), strict=True)}
    return Calibration(
        camera=replace(camera, name=name),
        views=tuple(views[path] for path in photographs),
        rms=scene.rms(),
        flat_rms=flat.rms(),
        reach=degrees(angles_of(scene.rays()).max()),
    )


def _detect(
    photographs: Sequence[Path], board: tuple[int, int]
) -> tuple[tuple[int, int], dict[Path, np.ndarray], dict[Path, View]]:
    """The frames' size, the corners of those that show the board, and the views that do not."""
    sizes, found, dropped = {}, {}, {}
    for path in photographs:
        try:
            image = read_rgb(path)
        except BadRecord as error:
            dropped[path] = View(path, dropped=str(error))
            continue
        corners = find_corners(image, board)
        if corners is None:
            dropped[path] = View(path, dropped="the whole board was not found")
        else:
            sizes[path], found[path] = (image.shape[1], image.shape[0]), corners
    size = Counter(sizes.values()).most_common(1)[0][0] if sizes else (0, 0)
    for path in [path for path in found if sizes[path] != size]:
        del found[path]
        dropped[path] = View(
            path, dropped="its size is {}x{}, unlike the rest".format(*sizes[path])
        )
    if len(found) < MIN_VIEWS:
        raise FegenError(
            f"found the {board[0]}x{board[1]} board in {len(found)} of {len(photographs)} "
            f"photographs, and at least {MIN_VIEWS} of one size are needed. --board counts inner "
            f"corners: a board of {board[0]}x{board[1]} squares is {board[0] - 1}x{board[1] - 1}"
        )
    return size, found, dropped


def _first_guess(size: tuple[int, int], points: np.ndarray, corners: np.ndarray) -> Scene:
    """The centred equidistant lens under which the boards look flattest."""
    guesses = []
    for focal in hypot(*size) * np.geomspace(1 / 6, 2, 16):
        camera = replace(Camera.pinhole(size, focal), lens=KannalaBrandt())
        poses = np.array([pose_from_rays(points, rays) for rays in camera.unproject(corners)])
        guesses.append(Scene(camera, points, poses, corners))
    return min(guesses, key=lambda guess: np.median(guess.errors()))


def _in_model(scene: Scene, model: type[Lens]) -> Scene:
    rays = scene.rays()
    starts = fit_rays(scene.camera, model, rays[:: 1 + len(rays) // 1000])
    results = list(filter(_unfolded, (adjust(replace(scene, camera=start)) for start in starts)))
    if not results:
        raise FegenError(f"the {model.model} model cannot follow this lens; choose another --model")
    # Of those that fit alike, the one that goes farthest past the boards before it folds.
    least = min(result.rms() for result in results)
    alike = [result for result in results if result.rms() <= 1.02 * least]
    return max(alike, key=lambda result: result.camera.edge)


def _unfolded(scene: Scene) -> bool:
    return bool(angles_of(scene.rays()).max() < scene.camera.edge)


def _refuse_alike(scene: Scene) -> None:
    """Repeats of one pose fit well and fix nothing."""
    moved = np.ptp(scene.corners.mean(axis=1), axis=0).max() / max(scene.camera.size)
    normals = Rotation.from_rotvec(scene.poses[:, :3]).as_matrix()[..., 2]
    if moved < 0.03 and np.abs(normals @ normals.T).min() > np.cos(np.radians(5)):
        raise FegenError(
            "the board has nearly the same pose in every photograph; tilt it, and move it "
            "around the frame"
        )
