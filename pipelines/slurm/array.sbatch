#!/bin/bash
# One task of a job array, which makes one part of a store:
#   sbatch --array=0-15 array.sbatch 16 fegen generate SOURCE OUT --camera gopro
# The count is an argument so that single tasks can be submitted again, as with --array=3.
#SBATCH --job-name=fegen
#SBATCH --cpus-per-task=8
#SBATCH --mem=6G
#SBATCH --time=01:00:00
#SBATCH --output=logs/fegen-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
set -eu
parts=$1
shift

# A minute before the walltime, go back into the queue. The next start resumes.
trap 'scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; wait' USR1
"$@" --part "$SLURM_ARRAY_TASK_ID/$parts" &
wait $!
