"""Keeps lines in a LanceDB folder as vectors alone, and reads the hits' text out of those vectors.

pip install lancedb
python examples/store_lancedb.py english store add lines.txt
python examples/store_lancedb.py english store delete 2 3
python examples/store_lancedb.py english store search "where is my card"
"""

import argparse

import lancedb
import pyarrow as pa

import pytreerae as rae

BATCH = 10_000


def add(table: lancedb.table.Table, model: rae.TreeRAE, path: str) -> None:
    """Rows are numbered on from the highest id in the table, or from 1."""
    ids = table.search().select(["id"]).limit(None).to_arrow()["id"]
    first_id = max(ids.to_pylist(), default=0) + 1
    lines = [line for line in rae.read_lines(path) if line.strip()]  # zeros have no cosine
    for start in range(0, len(lines), BATCH):
        vectors = model.encode(lines[start : start + BATCH]).astype("float16")
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), model.hidden)
        new_ids = range(first_id + start, first_id + start + len(vectors))
        table.add(pa.table({"id": new_ids, "vector": column}))


def search(table: lancedb.table.Table, model: rae.TreeRAE, query: str) -> None:
    """Prints the id, the cosine and the text of the three nearest rows."""
    hits = table.search(model.encode_query(query)).distance_type("cosine").limit(3).to_list()
    texts = model.decode([hit["vector"] for hit in hits], method="exact")
    for hit, text in zip(hits, texts, strict=True):
        print(f"{hit['id']}\t{1 - hit['_distance']:.2f}\t{text}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model")
    options.add_argument("folder")
    actions = options.add_subparsers(dest="action", required=True)
    actions.add_parser("add").add_argument("text", help="one sentence a line")
    actions.add_parser("delete").add_argument("ids", type=int, nargs="+")
    actions.add_parser("search").add_argument("query")
    given = options.parse_args()

    model = rae.load(given.model)
    # 16 bits a number keep the text.
    schema = pa.schema({"id": pa.int64(), "vector": pa.list_(pa.float16(), model.hidden)})
    table = lancedb.connect(given.folder).create_table("lines", schema=schema, exist_ok=True)
    if given.action == "add":
        add(table, model, given.text)
    elif given.action == "delete":
        table.delete(f"id IN ({', '.join(map(str, given.ids))})")
    else:
        search(table, model, given.query)


if __name__ == "__main__":
    main()
