#!/usr/bin/env bash
# Converts a tree as a Slurm array job, one shard for each task. Submit it again to resume; to redo
# only some tasks, set SHARDS to the size of the first array. Each task's log has its lines of JSON.
#
# usage: sbatch --array=0-7 slurm_shards.sh INPUT_FOLDER OUTPUT_FOLDER [CUFLAC_OPTION...]
#
# Untried on a real Slurm: the tests only run it with the variables that Slurm documents.
#
#SBATCH --job-name=cuflac
#SBATCH --cpus-per-task=16
#SBATCH --gpus=1
#SBATCH --mem=4G
#SBATCH --output=cuflac-%A-%a.jsonl
#SBATCH --error=cuflac-%A-%a.log
set -euo pipefail

input=${1:?name the input folder} output=${2:?name the output folder}
shift 2
task=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=0-N}

# Slurm limits the task's cores and shows it only its own GPU, so the defaults are right.
exec cuflac --shard "$((task + 1))/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" --skip-existing --json \
    --output-dir "$output" "$@" -- "$input"
