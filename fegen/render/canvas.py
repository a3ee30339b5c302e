"""The frame that photographs are drawn into."""

from dataclasses import dataclass

import numpy as np

from fegen.photograph import MAX_REGIONS
from fegen.render.lut import corner_homography
from fegen.render.rays import TILE, RayTable
from fegen.render.runs import SCAN, find_runs
from fegen.render.texture import Texture
from fegen.render.warp import warp


@dataclass(frozen=True)
class Layer:
    """One photograph on the canvas."""

    texture: Texture
    homography: np.ndarray
    regions: range
    """The values that its regions have on the canvas."""


class Canvas:
    """What is drawn first stays on top. Region 0 means that nothing is drawn."""

    def __init__(self, size: tuple[int, int], average: bool):
        self._average = average
        self._width, self._height = size
        columns, rows = (-(-side // TILE) * TILE for side in size)
        self.regions = np.zeros(rows * columns + SCAN, np.uint16)[:-SCAN].reshape(rows, columns)
        # Room for the worst case, of which only the pages that are used take memory.
        self._runs = np.empty((self._width * self._height + 1, 4), np.uint16)

    def clear(self, rays: RayTable) -> None:
        """Start a frame, through any lens of the canvas's size."""
        self.rays = rays
        self.layers: list[Layer] = []
        self.empty = rays.seen.copy()
        """By tile, how many pixels the lens sees and nothing covers."""
        self._drawn = 0
        self._image = np.zeros((*self.regions.shape, 3), np.uint8)
        self.regions.view(np.uint8).fill(0)

    @property
    def coverage(self) -> float:
        """The share of the lens's pixels that are drawn."""
        return self._drawn / self.rays.seen_pixels

    def draw(self, texture: Texture, homography: np.ndarray) -> None:
        """Add a layer, unless none of it shows or its regions can no longer be numbered."""
        first = self.layers[-1].regions.stop if self.layers else 1
        regions = range(first, first + len(texture.photograph.region_class))
        if regions[-1] > MAX_REGIONS:
            return
        from_corner = corner_homography(homography)
        drawn, lacking = 0, -1
        while lacking:
            more, lacking = warp(
                self.rays.points,
                self.rays.tiles,
                from_corner,
                texture.source,
                texture.levels(lacking),
                self._average,
                first,
                self._image,
                self.regions,
                self.empty,
            )
            drawn += more
        if drawn:
            self._drawn += drawn
            self.layers.append(Layer(texture, homography, regions))

    def image(self) -> np.ndarray:
        return np.ascontiguousarray(self._image[: self._height, : self._width])

    def runs(self) -> np.ndarray:
        """(N, 4) rows of y, first x, last x + 1 and region."""
        return self._runs[: find_runs(self.regions, self._width, self._height, self._runs)]
