"""Bundle adjustment of one camera and the poses of a board.

A pose is six numbers: a rotation vector, then the board's position in the camera's axes.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from fegen.cameras.camera import Camera
from fegen.cameras.fit import Intrinsics
from fegen.errors import FegenError

_STEP = 1e-6  # of finite differences


@dataclass(frozen=True)
class Scene:
    """V views of a board of N points, and where its corners were found in them."""

    camera: Camera
    points: np.ndarray
    """(N, 3), in squares."""
    poses: np.ndarray
    """(V, 6)."""
    corners: np.ndarray
    """(V, N, 2) pixels."""

    def rays(self) -> np.ndarray:
        """(V N, 3) from the camera to every point in every view."""
        rotations = Rotation.from_rotvec(self.poses[:, :3]).as_matrix()
        return np.reshape(self.points @ rotations.mT + self.poses[:, None, 3:], (-1, 3))

    def misses(self) -> np.ndarray:
        """(V, N, 2) pixels from each found corner to where the camera puts it."""
        with np.errstate(all="ignore"):
            u, v, _ = self.camera.project_unchecked(self.rays())
        return np.stack([u, v], axis=-1).reshape(self.corners.shape) - self.corners

    def errors(self) -> np.ndarray:
        """Each view's RMS miss."""
        squares = np.sum(self.misses() ** 2, axis=-1)
        return np.nan_to_num(np.sqrt(squares.mean(axis=-1)), nan=1e9)

    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.errors() ** 2)))


def pose_from_rays(points: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """A first pose, from the homography of the board onto its rays, which may point backwards."""
    flat = np.column_stack([points[:, :2], np.ones(len(points))])
    crosses = np.cross(rays[:, None], np.eye(3))
    design = np.einsum("nij,nk->nijk", crosses, flat).reshape(-1, 9)
    homography = np.linalg.svd(design, full_matrices=False)[2][-1].reshape(3, 3)
    homography *= np.sign(np.sum(flat @ homography.T * rays))
    left, lengths, right = np.linalg.svd(homography[:, :2], full_matrices=False)
    x, y = (left @ right).T
    rotation = Rotation.from_matrix(np.column_stack([x, y, np.cross(x, y)]))
    return np.concatenate([rotation.as_rotvec(), homography[:, 2] / lengths.mean()])


def adjust(scene: Scene, *, soft: float = np.inf, bow: bool = False) -> Scene:
    """Levenberg-Marquardt. Corners that miss by over `soft` pixels lose weight (Cauchy's loss).

    With `bow`, the board may also curve along each side and twist, as paper on card does.
    Poses are eliminated view by view, so time grows in step with the number of photographs.
    """
    intrinsics = Intrinsics(scene.camera)
    x, y, _ = scene.points.T
    shapes = np.array([x * x, y * y, x * y])[: 3 * bow]
    count = len(intrinsics.vector())
    shared = np.append(intrinsics.vector(), np.zeros(len(shapes)))
    low, high = np.hstack([intrinsics.bounds(), np.tile([[-1], [1]], len(shapes))])

    def at(shared: np.ndarray, poses: np.ndarray) -> Scene:
        points = scene.points + np.outer(shared[count:] @ shapes, [0, 0, 1])
        return Scene(intrinsics.at(shared[:count]), points, poses, scene.corners)

    def residual(shared: np.ndarray, poses: np.ndarray) -> np.ndarray:
        return np.reshape(weight * at(shared, poses).misses(), (len(poses), -1))

    poses, damping = scene.poses, 1e-3
    for _ in range(100):
        squares = np.sum(at(shared, poses).misses() ** 2, axis=-1, keepdims=True)
        weight = 1 / np.sqrt(1 + squares / soft**2)
        now = residual(shared, poses)
        steps = np.where(shared + _STEP > high, -_STEP, _STEP)  # inward from an upper bound
        by_lens = np.stack([residual(shared + d, poses) - now for d in np.diag(steps)], -1) / steps
        by_pose = np.stack([residual(shared, poses + d) - now for d in np.eye(6) * _STEP], -1)
        cost = trial_cost = np.sum(now**2)
        while not trial_cost < cost and damping < 1e8:
            with suppress(FegenError, np.linalg.LinAlgError):  # a wild step: damp it more
                lens_step, pose_step = _step(by_lens, by_pose / _STEP, now, damping)
                trial = np.clip(shared - lens_step, low, high), poses - pose_step
                trial_cost = np.sum(residual(*trial) ** 2)
            damping *= 0.2 if trial_cost < cost else 8
        if trial_cost < cost:
            shared, poses = trial
        if not trial_cost < cost * (1 - 1e-7):
            break
    return at(shared, poses)


def _step(
    by_lens: np.ndarray, by_pose: np.ndarray, residual: np.ndarray, damping: float
) -> tuple[np.ndarray, np.ndarray]:
    """Solves the damped normal equations through their Schur complement."""
    lens_block = (by_lens.mT @ by_lens).sum(axis=0) * (1 + damping * np.eye(by_lens.shape[-1]))
    pose_blocks = (by_pose.mT @ by_pose) * (1 + damping * np.eye(6))
    coupling = by_pose.mT @ by_lens
    per_lens = np.linalg.solve(pose_blocks, coupling)
    alone = np.linalg.solve(pose_blocks, by_pose.mT @ residual[..., None])
    lens_step = np.linalg.solve(
        lens_block - (coupling.mT @ per_lens).sum(axis=0),
        (by_lens.mT @ residual[..., None] - coupling.mT @ alone).sum(axis=0),
    )
    return lens_step[:, 0], (alone - per_lens @ lens_step)[..., 0]
