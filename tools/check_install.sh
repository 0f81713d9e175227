#!/usr/bin/env bash
# Installs what pip is given into a new environment outside the checkout, and runs the demo.
# With --only-binary=:all:, no compiler can have been used. PYTHON chooses the interpreter.
set -euo pipefail
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet --no-compile "$@"
cd "$scratch"
env/bin/pytreerae info
env/bin/pytreerae demo
