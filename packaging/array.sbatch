#!/bin/bash
# Runs a clpix tool over an archive as a Slurm job array:
#
#     sbatch --array=0-15 --cpus-per-task=4 array.sbatch TOOL ARCHIVE -O OUTPUT [OPTION...]
#
# The tasks share the files out, and skip those whose output exists. So after a failure or a time
# limit, submit it again, with an array of any size.
#
#SBATCH --job-name=clpix
#SBATCH --output=clpix-%A_%a.log
#SBATCH --mem=2G
set -euo pipefail

refuse() {
    echo "array.sbatch: $1" >&2
    exit 2
}

[ $# -gt 0 ] || refuse "no tool; give TOOL ARCHIVE -O OUTPUT after the script's name"
[ -n "${SLURM_ARRAY_TASK_ID:-}" ] || refuse "not in a job array; submit it with sbatch --array=0-N"

# Shares are numbered from 0 without gaps, or some files would belong to no task.
first=${SLURM_ARRAY_TASK_MIN:?} count=$SLURM_ARRAY_TASK_COUNT
[ $((SLURM_ARRAY_TASK_MAX - first + 1)) = "$count" ] ||
    refuse "the array has gaps; submit a whole range such as --array=0-15, which skips what is done"

exec "$1" --shard "$((SLURM_ARRAY_TASK_ID - first))/$count" --skip-existing "${@:2}"
