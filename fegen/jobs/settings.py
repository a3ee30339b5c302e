"""What a job makes, and how it runs. Importable without numpy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fegen.errors import FegenError
from fegen.render.settings import RenderSettings
from fegen.sources import SourceSettings

FORMATS = ("png", "jpg", "zarr")
CLUSTERS = ("slurm", "pbs", "sge", "lsf", "oar", "moab", "htcondor")
VARIANTS = 25

if TYPE_CHECKING:
    from fegen.cameras import Camera


@dataclass(frozen=True)
class CameraSettings:
    camera: tuple[str, ...]
    """Presets or calibration files."""
    size: tuple[int, int] | None = None
    camera_index: int | None = None
    calibrated_size: tuple[int, int] | None = None
    camera_model: str | None = None
    circle: str | None = None
    jitter: str = "none"
    jitter_count: int = 16

    def load(self, seed: int) -> tuple["Camera", tuple["Camera", ...]]:
        """The first camera as it was calibrated, and all the cameras to render with."""
        from fegen.cameras import load_camera
        from fegen.cameras.jitter import Jitter, jittered

        cameras = [
            load_camera(
                name,
                self.size,
                index=self.camera_index,
                calibrated_size=self.calibrated_size,
                model=self.camera_model,
                circle=self.circle,
            )
            for name in self.camera
        ]
        if len({camera.size for camera in cameras}) > 1:
            sizes = ", ".join("{} is {}x{}".format(each.name, *each.size) for each in cameras)
            raise FegenError(f"The cameras of a store have one size, but {sizes}. Give --size.")
        first = cameras[0]
        if jitter := Jitter.parse(self.jitter):
            cameras = [
                varied
                for number, camera in enumerate(cameras)
                for varied in jittered(camera, jitter, self.jitter_count, seed + number)
            ]
        return first, tuple(cameras)


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    """Everything that decides what a store holds."""

    source: Path
    out: Path
    cameras: CameraSettings
    reading: SourceSettings = field(default_factory=SourceSettings)
    render: RenderSettings = field(default_factory=RenderSettings)
    variants: int | None = None
    """None: 25, or 1 where nothing varies."""
    format: str = "png"
    quality: int = 95


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """None of these changes a sample."""

    workers: int | None = None
    """None: the usable cores, or four batch jobs' worth."""
    scheduler: str | None = None
    cluster: str | None = None
    cluster_option: tuple[tuple[str, str], ...] = ()
    part: tuple[int, int] | None = None
    """(I, N): do only the shards whose number leaves I when divided by N."""
    skip_bad: bool = False
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.scheduler and (self.cluster or self.workers):
            other = "--cluster" if self.cluster else "--workers"
            raise FegenError(f"--scheduler uses the workers that it has. Leave out {other}.")
        if self.cluster_option and not self.cluster:
            raise FegenError("--cluster-option goes with --cluster, such as --cluster slurm.")
