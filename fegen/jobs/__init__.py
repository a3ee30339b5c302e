"""Plan a job, run its shards, finish the store and verify it. Dask only schedules shards."""
