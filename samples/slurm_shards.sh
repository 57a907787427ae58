#!/usr/bin/env bash
# Converts a tree as a Slurm array job, one shard for each task. Submit it again to resume; to redo
# only some tasks, set SHARDS to the size of the first array. Each task's log has its lines of JSON.
#
# usage: sbatch --array=1-8 slurm_shards.sh INPUT_FOLDER OUTPUT_FOLDER [CUFLAC_OPTION...]
#
# Options of sbatch override those below, as in --cpus-per-task=4 --gpus=0. A job that asks for more
# cores than any node has may wait for ever.
#
#SBATCH --job-name=cuflac
#SBATCH --cpus-per-task=16
#SBATCH --gpus=1
#SBATCH --mem=4G
#SBATCH --output=cuflac-%A-%a.jsonl
#SBATCH --error=cuflac-%A-%a.log
#SBATCH --open-mode=append
set -euo pipefail

input=${1:?name the input folder} output=${2:?name the output folder}
shift 2
task=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}

# Any N numbers in a row stand for the N shards, so an array may start at 0 too.
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
if [[ -z ${SHARDS:-} ]] && ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN >= shards)); then
    echo "the array has gaps: set SHARDS to the number of all the shards" >&2
    exit 1
fi
shard=$(((task + shards - 1) % shards + 1))

# Slurm shows a task only its own GPU, but not every cluster keeps it to its own cores.
exec cuflac --shard "$shard/$shards" --threads "$SLURM_CPUS_PER_TASK" --skip-existing --json \
    --output-dir "$output" "$@" -- "$input"
