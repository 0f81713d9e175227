"""Searches a faiss index, and reads the hits out of the index itself. No text is kept.

pip install faiss-cpu
python examples/search_faiss.py english lines.txt "where is my card"
"""

import argparse

import faiss

import pytreerae as rae

BATCH = 10_000


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model")
    options.add_argument("text", help="one sentence a line")
    options.add_argument("query")
    given = options.parse_args()

    model, lines = rae.load(given.model), rae.read_lines(given.text)
    # 16 bits a number keep the text. Product quantisation would keep only the meaning.
    kind = faiss.ScalarQuantizer.QT_fp16
    index = faiss.IndexScalarQuantizer(model.hidden, kind, faiss.METRIC_INNER_PRODUCT)
    for start in range(0, len(lines), BATCH):
        index.add(model.encode(lines[start : start + BATCH]))
    del lines

    (cosines,), (rows,) = index.search(model.encode([given.query]), 3)
    texts = model.decode(index.reconstruct_batch(rows[rows >= 0]))
    for cosine, text in zip(cosines, texts, strict=False):
        print(f"{cosine:.2f}\t{text}")


if __name__ == "__main__":
    main()
