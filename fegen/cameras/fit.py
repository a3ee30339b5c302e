"""One camera in another lens model, by least squares over everything that it sees."""

from dataclasses import dataclass, replace
from math import degrees

import numpy as np
from scipy.optimize import least_squares

from fegen.cameras.camera import Camera
from fegen.cameras.lens import Lens
from fegen.cameras.models import DoubleSphere, Mei, ScaramuzzaInverse
from fegen.cameras.survey import angles_of, seen_rays
from fegen.errors import FegenError

# Xi trades off against a model's other terms, and a fit stays in the valley where it starts.
_STARTS: dict[type[Lens], list[dict[str, float]]] = {
    Mei: [{"xi": xi} for xi in (0, 1, 2, 3)],
    DoubleSphere: [{"xi": xi} for xi in (-0.5, -0.2, 0.5)],
}


@dataclass(frozen=True)
class Conversion:
    camera: Camera
    worst: float
    """Pixels between the two cameras' projections of a ray."""
    rms: float
    lost: float
    """The fraction of the original's view that lies past the new lens's edge."""

    def summary(self) -> str:
        text = "{} at {}x{}".format(self.camera.lens.model, *self.camera.size)
        text += f": worst error {self.worst:.3f} px, RMS {self.rms:.3f} px"
        if self.lost:
            edge = degrees(self.camera.edge)
            text += (
                f"; it ends {edge:.1f} degrees from the axis, losing {self.lost:.1%} of the view"
            )
        return text


@dataclass(frozen=True)
class Intrinsics:
    """A camera's adjustable numbers as one vector."""

    camera: Camera
    affine: tuple[str, ...] = ()
    """Which of skew and shear vary too."""

    def vector(self) -> np.ndarray:
        camera, lens = self.camera, self.camera.lens
        affine = [getattr(camera, key) for key in self.affine]
        terms = [getattr(lens, key) for key in lens.fitted]
        return np.array([*camera.focal, *camera.centre, *affine, *terms])

    def bounds(self) -> np.ndarray:
        """(2, N) lowest and highest values."""
        lens, free = self.camera.lens, (-np.inf, np.inf)
        skews = [(-min(self.camera.focal) / 20, min(self.camera.focal) / 20)] * len(self.affine)
        terms = [lens.bounds.get(key, free) for key in lens.fitted]
        return np.transpose([(1e-3, np.inf)] * 2 + [free] * 2 + skews + terms)

    def at(self, vector: np.ndarray) -> Camera:
        fx, fy, cx, cy, *rest = vector.tolist()
        lens, count = self.camera.lens, len(self.affine)
        return replace(
            self.camera,
            lens=replace(lens, **dict(zip(lens.fitted, rest[count:], strict=True))),
            focal=(fx, fy),
            centre=(cx, cy),
            **dict(zip(self.affine, rest, strict=False)),
        )


def convert(camera: Camera, model: type[Lens]) -> Conversion:
    """The camera of this model that comes closest; its circle, mask and mount carry over."""
    if type(camera.lens) is model and not camera.lens.bend:
        return Conversion(camera, 0.0, 0.0, 0.0)
    rays = seen_rays(camera, 160)
    pixels, angles = camera.project(rays), angles_of(rays)
    widest = float(angles.max())
    # Where the original ends inside its frame, the new lens must not carry on past that.
    if camera.max_angle is None and widest > camera.edge - 1e-4:
        camera = replace(camera, max_angle=degrees(camera.edge))
    results = []
    for fitted in fit_rays(camera, model, seen_rays(camera, 32)):
        kept = angles <= fitted.edge
        if kept.mean() > 0.9:
            u, v, _ = fitted.project_unchecked(rays[kept])
            miss = np.hypot(u - pixels[kept, 0], v - pixels[kept, 1])
            rms = float(np.sqrt(np.mean(miss**2)))
            results.append(Conversion(fitted, float(miss.max()), rms, float(1 - kept.mean())))
    if not results:
        raise FegenError(
            f"the {model.model} model cannot follow {camera.name} out to {degrees(widest):.1f} "
            "degrees from its axis; choose another model, or a narrower view with --circle"
        )
    return min(results, key=lambda result: (round(result.lost, 2), result.worst))


def fit_rays(camera: Camera, model: type[Lens], rays: np.ndarray) -> list[Camera]:
    """Fits that put these rays where `camera` does, one from each start that can be used."""
    if model is ScaramuzzaInverse:
        raise FegenError(f"{model.model} is only read from files; choose scaramuzza")
    wanted = np.stack(camera.project_unchecked(rays)[:2])
    affine = tuple(key for key in ("skew", "shear") if getattr(camera, key))
    widest = angles_of(rays).max()
    fits = []
    for start in _STARTS.get(model, [{}]):
        lens = model(**(model.fitted | start))
        if lens.edge <= np.pi / 2 < widest - 1e-3:  # a model that sees only ahead
            continue
        gain = camera.lens.scale / lens.scale
        focal = (gain * camera.focal[0], gain * camera.focal[1])
        intrinsics = Intrinsics(replace(camera, lens=lens, focal=focal), affine)
        fits.append(_solved(intrinsics, rays, wanted))
    return fits


def _solved(intrinsics: Intrinsics, rays: np.ndarray, wanted: np.ndarray) -> Camera:
    def misses(vector: np.ndarray) -> np.ndarray:
        try:
            found = np.stack(intrinsics.at(np.clip(vector, *bounds)).project_unchecked(rays)[:2])
        except FegenError:
            return np.full(wanted.size, 1e9)  # no camera at all: the solver backs off
        return np.nan_to_num(found - wanted, nan=1e9).ravel()

    bounds = intrinsics.bounds()
    # MINPACK, with bounds by clipping: the bounded solvers call threaded LAPACK, which is a
    # hundred times slower on a busy machine.
    with np.errstate(all="ignore"):
        found = least_squares(misses, intrinsics.vector(), method="lm", x_scale="jac", max_nfev=200)
    return intrinsics.at(np.clip(found.x, *bounds))
