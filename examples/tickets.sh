#!/usr/bin/env bash
# From a CSV of tickets to search, groups and a topics page. It writes into the working folder.
#
#     bash examples/tickets.sh [TABLE [QUERY]]
#
# The table needs a column `text`. Parquet and Excel work too.
set -euo pipefail
tickets=${1:-$(dirname "$0")/data/tickets.csv}
query=${2:-I cannot remember my password}

pytreerae encode english "$tickets" -o tickets.npy

echo "The nearest tickets:"
echo "$query" | pytreerae search english tickets.npy - -k 3 --table "$tickets" --json

echo "Rows that say the same:"
pytreerae duplicates english tickets.npy --groups --decode

pytreerae topics english tickets.npy --table "$tickets" -k 6 -o topics.html -o topics.csv
echo "Open topics.html. Each ticket's topic is in topics.csv."
