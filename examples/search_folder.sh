#!/usr/bin/env bash
# Search a folder of text, Markdown and HTML. It writes into the working folder.
#
#     bash examples/search_folder.sh [FOLDER [QUERY]]
#
# For each further query, only the last command is needed.
set -euo pipefail
folder=${1:-$(dirname "$0")/data/handbook}
query=${2:-How long does a refund take?}

pytreerae passages "$folder" -o passages.csv
# The table has the text, so the vectors need not.
pytreerae encode english passages.csv --part meaning -o passages.npy
echo "$query" | pytreerae search english passages.npy - -k 2 --table passages.csv --json
