"""Dask's settings for the schedulers and workers that fegen starts itself."""

from typing import Any

DASK_CONFIG: dict[str, Any] = {
    # Each of these wakes a worker's event loop, which then takes the GIL from rendering.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.admin.tick.interval": "2s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.tick.cycle": "60s",
    "distributed.scheduler.active-memory-manager.start": False,
    # Dask always opens an HTTP port. Ours is on loopback, and serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.use-file-locking": False,
    "distributed.diagnostics.nvml": False,
    "distributed.diagnostics.computations.max-history": 1,
    # Pre-emption can strike one shard several times.
    "distributed.scheduler.allowed-failures": 10,
}

LOOPBACK = "127.0.0.1"
