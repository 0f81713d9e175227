#!/usr/bin/env bash
# Remakes the parts of `english`, in about an hour on two cores.
#
#     recipes/english/make.sh DATA WORK [FOLDER]
#
# DATA is the folder that benchmarks/corpora.py describes, and WORK takes the steps' files. The parts
# go to FOLDER, by default the package's. Another processor gives slightly different weights, and
# users' vectors need the very model, so release such weights only under a new name.
# WORDNET names the folder of WordNet 3.0, if it is not where Debian's wordnet-base puts it.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
data="$1"
work="$2"
glove="$data/glove/glove.6B.100d.top100k.txt.gz"
mkdir -p "$work"

pytreerae parse train "$data/ud-ewt/train.conllu.gz" --vectors "$glove" --epochs 20 \
    --set redact=false --resume -o "$work/parser.safetensors"  # pack.py hides its addresses

python "$here/choose_lines.py" "$data" >"$work/lines.txt"
pytreerae train "$work/lines.txt" --preset semantic --teacher sentence-transformers/all-MiniLM-L6-v2 \
    --parser "$work/parser.safetensors" --set paraphraser=false --resume -o "$work/encoder.safetensors"

python "$here/writer_lines.py" "$data" >"$work/writer-lines.txt"
pytreerae train-writer "$work/encoder.safetensors" "$work/writer-lines.txt" --resume \
    -o "$work/writer.safetensors"

# Only the paraphraser of this model is kept, so its meaning is as small as can be.
head -n 90000 "$work/lines.txt" >"$work/sample.txt"
pytreerae train "$work/sample.txt" --preset semantic --parser "$work/parser.safetensors" \
    --vectors "$glove" --pairs "$data/pairs/everyday.tsv.gz" "$data/paws/train.tsv.gz" --epochs 0 \
    --set writer_epochs=0 --set critic_examples=0 --set meaning_size=16 --set ngram_rows=1 \
    --wordnet "${WORDNET:-/usr/share/wordnet}" -o "$work/paraphraser.safetensors"

python "$here/pack.py" "$work/writer.safetensors" "$work/parser.safetensors" \
    "$work/paraphraser.safetensors" "${3:-}"
