#!/usr/bin/env bash
# Trains the model of Iyyer, Boyd-Graber and Daumé III, and makes their Table 1 and its figures.
#
#     recipes/paper/make.sh WORK [TRAIN TEST VECTORS]
#
# TRAIN and TEST are text or CoNLL-U, and VECTORS are word vectors. Without them it fetches the
# treebank EWT and GloVe. The paper had 100,000 sentences, eight times as many as EWT has.
# SIZES lists smaller numbers of sentences, from the start of TRAIN, to train on as well.
#
# It prints the first five rows of the table, and the figures. WORK gets those as table.txt and
# figures.tsv, the first hundred rows as table.html, and each model with its scores as JSON.
set -euo pipefail
if [[ $# != 1 && $# != 4 ]]; then
    echo "Usage: $0 WORK [TRAIN TEST VECTORS]" >&2
    exit 2
fi
work="$1"
train="${2:-ewt-train}"
test="${3:-ewt-test}"
vectors="${4:-glove-100}"
if [[ $# == 1 ]]; then
    pytreerae fetch ewt glove-100 >&2
fi
mkdir -p "$work"

# Prints the first $1 sentences of the CoNLL-U file $2.
first_sentences() {
    awk -v count="$1" 'BEGIN { RS = ""; ORS = "\n\n" } NR > count { exit } { print }' "$2"
}

# Prints the number called $1 in the line of JSON that is the file $2.
number_in() {
    sed -E "s/.*\"$1\": ([^,}]*).*/\1/" "$2"
}

# Trains the model $1 on the CoNLL-U file $2, and prints its line of the figures.
train_and_score() {
    local model="$work/$1.safetensors" scores="$work/$1.json"
    pytreerae train "$2" --preset paper --join-names --vectors "$vectors" --parser english \
        -o "$model"
    pytreerae evaluate "$model" "$work/test.conllu" --json >"$scores"
    {
        awk 'BEGIN { RS = "" } END { print NR }' "$2"
        for name in word_accuracy known_word_accuracy baseline_known_word_accuracy bleu; do
            number_in "$name" "$scores"
        done
    } | LC_ALL=C xargs printf '%d\t%.4f\t%.4f\t%.4f\t%.1f\n'
}

pytreerae parse "$train" --parser english -o "$work/train.conllu"
pytreerae parse "$test" --parser english -o "$work/test.conllu"

{
    printf 'sentences\twords right\tknown words right\tbaseline\tBLEU\n'
    for size in ${SIZES-3000}; do
        first_sentences "$size" "$work/train.conllu" >"$work/part.conllu"
        train_and_score "paper-$size" "$work/part.conllu"
    done
    train_and_score paper "$work/train.conllu"
} >"$work/figures.tsv"

first_sentences 100 "$work/test.conllu" |
    pytreerae compare "$work/paper.safetensors" - -o "$work/table.html"
first_sentences 5 "$work/test.conllu" |
    pytreerae compare "$work/paper.safetensors" - >"$work/table.txt"
cat "$work/table.txt" "$work/figures.tsv"
