"""Bundle adjustment of one camera and the poses of a flat board.

A pose is six numbers: a rotation vector, then the board's position in the camera's axes.
"""

from contextlib import suppress

import numpy as np
from scipy.spatial.transform import Rotation

from fegen.cameras.camera import Camera
from fegen.cameras.fit import Intrinsics
from fegen.errors import FegenError

_STEP = 1e-6  # of finite differences


def placed(points: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """The board's (N, 3) points under each of V poses: (V, N, 3)."""
    return np.asarray(
        points @ Rotation.from_rotvec(poses[:, :3]).as_matrix().mT + poses[:, None, 3:]
    )


def misses(
    camera: Camera, poses: np.ndarray, points: np.ndarray, corners: np.ndarray
) -> np.ndarray:
    """(V, N, 2) pixels from each found corner to where the camera puts it."""
    with np.errstate(all="ignore"):
        u, v, _ = camera.project_unchecked(placed(points, poses).reshape(-1, 3))
    return np.asarray(np.stack([u, v], axis=-1).reshape(corners.shape) - corners)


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


def adjust(
    camera: Camera, poses: np.ndarray, points: np.ndarray, corners: np.ndarray, soft: float = np.inf
) -> tuple[Camera, np.ndarray]:
    """Levenberg-Marquardt. Corners that miss by over `soft` pixels lose weight (Cauchy's loss).

    Poses are eliminated view by view, so time grows in step with the number of photographs.
    """
    intrinsics = Intrinsics(camera)
    vector, damping = intrinsics.vector(), 1e-3
    for _ in range(100):
        miss = misses(intrinsics.at(vector), poses, points, corners)
        weight = 1 / np.sqrt(1 + np.sum(miss**2, axis=-1, keepdims=True) / soft**2)

        def residual(
            vector: np.ndarray, poses: np.ndarray, weight: np.ndarray = weight
        ) -> np.ndarray:
            miss = misses(intrinsics.at(vector), poses, points, corners)
            return np.asarray(weight * miss).reshape(len(poses), -1)

        now = residual(vector, poses)
        # Differences are taken inward from a parameter's upper bound.
        steps = _STEP * np.where(vector + _STEP > intrinsics.bounds()[1], -1, 1)
        by_lens = np.stack([residual(vector + d, poses) - now for d in np.diag(steps)], -1) / steps
        by_pose = np.stack([residual(vector, poses + d) - now for d in np.eye(6) * _STEP], -1)
        cost = trial_cost = np.sum(now**2)
        while not trial_cost < cost and damping < 1e8:
            with suppress(FegenError, np.linalg.LinAlgError):
                lens_step, pose_step = _step(by_lens, by_pose / _STEP, now, damping)
                trial = np.clip(vector - lens_step, *intrinsics.bounds()), poses - pose_step
                trial_cost = np.sum(residual(*trial) ** 2)
            damping *= 0.2 if trial_cost < cost else 8
        if trial_cost < cost:
            vector, poses = trial
        if not trial_cost < cost * (1 - 1e-7):
            break
    return intrinsics.at(vector), poses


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
