#!/bin/bash
# Runs the shared collection of input cases, where CUFLAC_SHARED names its folder.
checker=${CUFLAC_SHARED:-}/tools/check-inputs
if [ -z "${CUFLAC_SHARED:-}" ] || [ ! -f "$checker" ] || ! command -v flac >/dev/null; then
    echo "skipped: needs CUFLAC_SHARED and flac"
    exit 77
fi
exec python3 -B "$checker" "$CUFLAC"
