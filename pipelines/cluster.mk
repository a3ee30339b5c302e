# `make dataset CLUSTER=slurm` or `CLUSTER=slurm-dask`. See docs/cluster.md.

# Tasks of the job array, and the cores of each.
PARTS ?= 16
CORES ?= 8
# Workers in all, with CLUSTER=slurm-dask.
WORKERS ?= 128
# Further options for sbatch, such as --partition=short --account=lab.
SBATCH ?=

.PHONY: submit-slurm submit-slurm-dask rehearse test-slurm

# Whatever would be refused is refused here, at the prompt, and not later in a log.
rehearse:
	$(GENERATE) --dry-run --skip-bad $(REHEARSED)

submit-slurm: REHEARSED = --workers $$(($(PARTS) * $(CORES)))
submit-slurm: rehearse
	mkdir -p logs
	sbatch --array=0-$$(($(PARTS) - 1)) --cpus-per-task=$(CORES) \
	    --mem=$$((1500 + 600 * $(CORES)))M $(SBATCH) pipelines/slurm/array.sbatch $(PARTS) $(GENERATE)

submit-slurm-dask: REHEARSED = --cluster slurm --workers $(WORKERS)
submit-slurm-dask: rehearse
	mkdir -p logs
	sbatch $(SBATCH) pipelines/slurm/dask.sbatch $(GENERATE) --workers $(WORKERS)

# Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
test-slurm:
	pipelines/slurm/one-node.sh $(BIN)/pytest tests/jobs/test_slurm.py
