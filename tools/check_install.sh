#!/usr/bin/env bash
# Installs what pip is given into a new environment outside the checkout. There it runs the demo,
# and the README's examples, whose `setup english` gets synthetic data from a local server.
# With --only-binary=:all:, no compiler can have been used. PYTHON chooses the interpreter.
set -euo pipefail
tools="$(cd "$(dirname "$0")" && pwd)"
scratch="$(mktemp -d)"
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet --no-compile "$@"
cd "$scratch"
export PYTREERAE_CACHE="$scratch/cache" PYTREERAE_HOME="$scratch/data" no_proxy=127.0.0.1
env/bin/python "$tools/serve_data.py" served &
env/bin/pytreerae info
env/bin/pytreerae demo
until [ -e served/sources.tsv ]; do kill -0 $! && sleep 1 || exit 1; done
SETUP_OPTIONS="--sources served/sources.tsv" env/bin/python "$tools/run_examples.py" "$tools/../README.md"
