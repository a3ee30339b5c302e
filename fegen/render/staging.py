"""Choose the poses of a variant's photographs, to suit the lens, and draw them."""

import math
from collections.abc import Sequence

import numpy as np

from fegen.cameras import Camera
from fegen.errors import BadRecord, FegenError
from fegen.render.canvas import Canvas
from fegen.render.poses import Dice, Size, plane, similarity
from fegen.render.rays import RayTable
from fegen.render.settings import Range, RenderSettings
from fegen.render.texture import Texture

DISTANCE = (0.2, 0.54)
FILLER_DISTANCE = (0.4, 1.5)
"""Both are for a lens at least as wide as an action camera's, and grow for a narrower one."""
_WIDE_HALF_ANGLE = math.radians(56)

MIN_COVERAGE = 0.055
FILLED = 0.97
_ATTEMPTS = 200
_MAX_FILLERS = 100

_GRID = np.stack(np.meshgrid(*[(np.arange(8) + 0.5) / 8] * 2), axis=-1).reshape(-1, 2)


class Stage:
    """One lens, with settings whose `mount` and `keep_in_view` are resolved."""

    def __init__(self, camera: Camera, settings: RenderSettings):
        self.rays, self._settings = RayTable(camera), settings
        if not len(self.rays.probes):
            raise FegenError(f"The lens of {camera.name} sees no pixel. Check its image circle.")
        # A round cone of the same solid angle stands in for the lens.
        half_angle = math.acos(max(0.0, 1 - self.rays.solid_angle / (2 * math.pi)))
        self._reach = max(1.0, math.tan(_WIDE_HALF_ANGLE) / math.tan(max(half_angle, 0.01)))
        angles = np.degrees(np.arccos(self.rays.probes[:, 2].clip(-1, 1)))
        self._aims = self.rays.probes[(settings.aim[0] <= angles) & (angles <= settings.aim[1])]

    def compose(
        self, canvas: Canvas, dice: Dice, main: Texture, fillers: Sequence[Texture]
    ) -> None:
        settings = self._settings
        # Only a distance that we chose is ours to bend when a pose will not do.
        automatic = settings.distance is None and settings.augment == "fisheye"
        least = MIN_COVERAGE if automatic and not settings.keep_in_view else 0.0
        bend = 1.0
        for _ in range(_ATTEMPTS):
            if settings.augment == "fisheye":
                distance = dice.uniform(self._distances(DISTANCE, bend))
                homography = plane(dice, settings, main.size, self._aim(dice), distance)
            else:
                homography = similarity(dice, settings, main.size, self.rays.camera.size)
            if (
                settings.keep_in_view
                and self._in_view(homography, main.size) < settings.keep_in_view
            ):
                bend = min(bend * 1.1, 8.0)
                continue
            canvas.clear(self.rays)
            canvas.draw(main, homography)
            if canvas.coverage > least:
                break
            bend *= 0.9
        else:
            raise BadRecord(
                f"image {main.photograph.source_id}: none of {_ATTEMPTS} poses shows enough of it "
                f"through {self.rays.camera.name}. Loosen --keep-in-view, --aim or --distance."
            )
        if settings.fill:
            self._fill(canvas, dice, fillers or [main])

    def _distances(self, default: Range, bend: float) -> Range:
        scale = self._reach * bend
        return self._settings.distance or (default[0] * scale, default[1] * scale)

    def _aim(self, dice: Dice) -> np.ndarray:
        """The ray of a random pixel within the `aim` range, if there is one; else any ray in it."""
        if len(self._aims):
            return self._aims[dice.index(len(self._aims))]
        angle = math.radians(dice.uniform(self._settings.aim))
        around = dice.uniform((0, 2 * math.pi))
        radius = math.sin(angle)
        return np.array([radius * math.cos(around), radius * math.sin(around), math.cos(angle)])

    def _in_view(self, homography: np.ndarray, size: Size) -> float:
        camera, inverse = self.rays.camera, np.linalg.inv(homography)
        pixels = camera.project((_GRID * size - 0.5) @ inverse[:, :2].T + inverse[:, 2]) + 0.5
        return float(((pixels >= 0) & (pixels <= camera.size)).all(axis=1).mean())

    def _fill(self, canvas: Canvas, dice: Dice, fillers: Sequence[Texture]) -> None:
        """Aim photographs at what is still empty, each nearer than the last, until it is filled."""
        first = dice.index(len(fillers))
        for number in range(_MAX_FILLERS):
            if canvas.coverage >= FILLED:
                return
            texture = fillers[(first + number) % len(fillers)]
            gaps = np.flatnonzero(canvas.empty)
            aim = self.rays.tiles.reshape(canvas.empty.size, -1)[gaps[dice.index(len(gaps))], :3]
            aim = aim.astype(np.float64)
            distance = dice.uniform(self._distances(FILLER_DISTANCE, max(0.85**number, 0.3)))
            pose = plane(dice, self._settings, texture.size, aim / math.hypot(*aim), distance)
            canvas.draw(texture, pose)
