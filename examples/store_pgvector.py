"""Keeps lines in PostgreSQL as vectors alone, and reads the hits' text out of those vectors.

pip install "psycopg[binary]" pgvector
python examples/store_pgvector.py english dbname=mine add lines.txt
python examples/store_pgvector.py english dbname=mine delete 2 3
python examples/store_pgvector.py english dbname=mine search "where is my card"
"""

import argparse

import psycopg
from pgvector.psycopg import register_vector

import pytreerae as rae

BATCH = 10_000


def add(database: psycopg.Connection, model: rae.TreeRAE, path: str, column_type: str) -> None:
    """Rows are numbered from 1, in the order in which they are added."""
    database.execute(
        "CREATE TABLE IF NOT EXISTS lines "
        f"(id bigserial PRIMARY KEY, embedding {column_type}({model.hidden}) NOT NULL)"
    )
    lines = [line for line in rae.read_lines(path) if line.strip()]  # zeros have no cosine
    for start in range(0, len(lines), BATCH):
        rows = [(vector,) for vector in model.encode(lines[start : start + BATCH])]
        database.cursor().executemany("INSERT INTO lines (embedding) VALUES (%s)", rows)
    database.execute(
        "CREATE INDEX IF NOT EXISTS lines_by_cosine ON lines "
        f"USING hnsw (embedding {column_type}_cosine_ops)"
    )


def search(database: psycopg.Connection, model: rae.TreeRAE, query: str, column_type: str) -> None:
    """Prints the id, the cosine and the text of the three nearest rows."""
    hits = database.execute(
        f"SELECT id, embedding <=> %s::{column_type} AS distance, embedding::real[] "
        "FROM lines ORDER BY distance LIMIT 3",
        [model.encode_query(query)],
    ).fetchall()
    texts = model.decode([vector for _, _, vector in hits], method="exact")
    for (row, distance, _), text in zip(hits, texts, strict=True):
        print(f"{row}\t{1 - distance:.2f}\t{text}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model")
    options.add_argument("database", help="a connection string")
    # halfvec has 16 bits a number, which keep the text in half the room.
    options.add_argument("--type", choices=["halfvec", "vector"], default="halfvec")
    actions = options.add_subparsers(dest="action", required=True)
    actions.add_parser("add").add_argument("text", help="one sentence a line")
    actions.add_parser("delete").add_argument("ids", type=int, nargs="+")
    actions.add_parser("search").add_argument("query")
    given = options.parse_args()

    model = rae.load(given.model)
    with psycopg.connect(given.database) as database:  # one transaction
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(database)
        if given.action == "add":
            add(database, model, given.text, given.type)
        elif given.action == "delete":
            database.execute("DELETE FROM lines WHERE id = ANY(%s)", [given.ids])
        else:
            search(database, model, given.query, given.type)


if __name__ == "__main__":
    main()
