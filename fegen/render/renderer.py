"""(cameras, settings, photograph, variant number) -> sample."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.render.canvas import Canvas
from fegen.render.labels import objects, semantic_mask
from fegen.render.poses import Dice, flat_camera
from fegen.render.settings import RenderSettings
from fegen.render.staging import Stage
from fegen.render.texture import Texture
from fegen.sample import OBJECT_KINDS, Sample, View, object_labels, semantic_dtype

MAX_SIDE = 32768

# A stage never changes, so short-lived renderers, in any thread and of any seed, can share one.
_recent_stage = lru_cache(maxsize=8)(Stage)


class Renderer:
    """Keep one for many photographs, since it holds the ray tables. It is for one thread."""

    def __init__(
        self,
        cameras: Sequence[Camera],
        settings: RenderSettings,
        labels: tuple[str, ...],
        n_classes: int,
    ):
        size = cameras[0].size
        if len(sizes := {camera.size for camera in cameras}) > 1:
            listed = " and ".join(f"{width}x{height}" for width, height in sorted(sizes))
            raise FegenError(f"The cameras' frames are {listed}; a store has one. Give --size.")
        if max(size) > MAX_SIDE:
            raise FegenError(f"A frame's side is at most {MAX_SIDE} pixels. Give a smaller --size.")
        self.cameras = tuple(cameras) if settings.augment == "fisheye" else (flat_camera(size),)
        """The cameras that samples name."""
        if settings.keep_in_view is None:
            whole = "class" in labels and settings.augment == "fisheye"
            settings = replace(settings, keep_in_view=0.8 if whole else 0.0)
        if settings.fill and "class" in labels:
            raise FegenError(
                "--fill would put photographs of other classes into an image that has one class. "
                "Use --no-fill."
            )
        self._mount = settings.mount
        pitches = {camera.pitch for camera in cameras}
        if settings.mount is None and len(pitches) == 1:
            settings = replace(settings, mount=pitches.pop())
        self.resolved_settings = settings
        """What remains None follows each lens: the distance, and the mount of mixed cameras."""
        self._labels, self._dtype = labels, semantic_dtype(n_classes)
        self._stages: dict[int, Stage] = {}

    def _stage(self, index: int) -> Stage:
        if index not in self._stages:
            camera = self.cameras[index]
            mount = camera.pitch if self._mount is None else self._mount
            settings = replace(self.resolved_settings, mount=mount, seed=0)
            self._stages[index] = _recent_stage(camera, settings)
        return self._stages[index]

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self.cameras[0].size, self.resolved_settings.interpolation == "area")

    def render(
        self, texture: Texture, variant: int, notes: Counter[str], fillers: Sequence[Texture] = ()
    ) -> Sample:
        settings, labels, canvas = self.resolved_settings, self._labels, self._canvas
        dice = Dice(settings.seed, texture.photograph.source_id, variant)
        stage = self._stage(dice.index(len(self.cameras)))
        stage.compose(canvas, dice, texture, fillers)
        semantic = instances = segments = None
        if set(labels) - {"class"}:
            runs = canvas.runs()
            if "semantic" in labels:
                semantic = semantic_mask(canvas, runs, self._dtype)
            if not OBJECT_KINDS.isdisjoint(labels):
                found = objects(canvas, runs, settings.min_area, "keypoints" in labels, notes)
                instances, segments = object_labels(tuple(found), labels)
        views = [View(each.texture.photograph.source_id, each.homography) for each in canvas.layers]
        canvas.layers.clear()  # or a huge photograph would stay in memory while the next one loads
        return Sample(
            image=canvas.image(),
            variant=variant,
            camera=stage.rays.camera,
            views=tuple(views),
            semantic=semantic,
            instances=instances,
            segments=segments,
            image_class=texture.photograph.image_class if "class" in labels else None,
        )
