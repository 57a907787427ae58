#!/usr/bin/env bash
# Converts a tree in shards with GNU parallel, one shard at a time on each GPU, and prints a line of
# JSON for each file. Run it again to resume. The exit status is 1 if any file failed.
#
# usage: parallel_shards.sh INPUT_FOLDER OUTPUT_FOLDER SHARDS [CUFLAC_OPTION...]
#
# For several machines that share the folders, set PARALLEL='--sshlogin one,two --workdir .', and
# GPUS to the number that each has.
set -euo pipefail

if (($# < 3)) || [[ ! $3 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 INPUT_FOLDER OUTPUT_FOLDER SHARDS [CUFLAC_OPTION...]" >&2
    exit 1
fi
input=$1 output=$2 shards=$3
shift 3

gpus=${GPUS:-$(cuflac --list-devices | grep -c '^GPU [0-9]' || true)}
((gpus > 0)) || gpus=1

# The words travel in a variable, so that neither parallel nor a shell reads anything into a name.
printf -v CUFLAC_WORDS '%q ' --skip-existing --json --output-dir "$output" "$@" -- "$input"
export CUFLAC_WORDS PARALLEL_SHELL=$BASH

seq "$shards" | parallel --jobs "$gpus" --line-buffer --env CUFLAC_WORDS \
    "eval cuflac --shard {}/$shards --device \$((({%} - 1) % $gpus)) \"\$CUFLAC_WORDS\"" || exit 1
