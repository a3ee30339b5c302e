#!/bin/bash
# The coordinator, which submits its own workers and replaces them as they end:
#   sbatch dask.sbatch fegen generate SOURCE OUT --camera gopro --workers 128
#SBATCH --job-name=fegen
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=12:00:00
#SBATCH --output=logs/fegen-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
set -eu

# The workers' jobs go to the coordinator's partition and account, unless --cluster-option says not.
inherited=(--cluster-option "queue=$SLURM_JOB_PARTITION")
[[ -z ${SLURM_JOB_ACCOUNT:-} ]] || inherited+=(--cluster-option "account=$SLURM_JOB_ACCOUNT")

trap 'scontrol requeue "$SLURM_JOB_ID"; wait' USR1
"${@:1:2}" "${inherited[@]}" "${@:3}" --cluster slurm &
wait $!
