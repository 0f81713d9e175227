#!/usr/bin/env bash
# Installs what pip is given into a new environment outside the checkout. There it runs the demo
# with the hub turned off, and then the README's examples, which fetch the pretrained parts.
# With --only-binary=:all:, no compiler can have been used. PYTHON chooses the interpreter.
set -euo pipefail
tools="$(cd "$(dirname "$0")" && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet --no-compile "$@"
cd "$scratch"
export PYTREERAE_CACHE="$scratch/cache" PYTREERAE_HOME="$scratch/data"
env/bin/pytreerae info
HF_HUB_OFFLINE=1 HF_HOME="$scratch/no-hub" env/bin/pytreerae demo
if env/bin/pytreerae setup english; then
    env/bin/python "$tools/run_examples.py" "$tools/../README.md"
else
    echo "The README's examples are skipped, since the hub cannot be reached."
fi
