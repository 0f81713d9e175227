"""Finds pictures by a sentence, and writes a caption for each that it finds.

    pytreerae images embed photos -o images.npy > names.txt
    python examples/image_search.py english captions.tsv images.npy names.txt "a dog in the snow"

Only some of the pictures need a caption, but a few thousand should have one.
"""

import argparse

import numpy as np
import pandas as pd

import pytreerae as rae


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model")
    options.add_argument("captions", help="a TSV file with the columns row and text")
    options.add_argument("images", help="a .npy file with a row for each picture")
    options.add_argument("names", help="the pictures' names, in the order of the rows")
    options.add_argument("query")
    given = options.parse_args()

    captions = pd.read_table(given.captions, keep_default_na=False)
    images, names = np.load(given.images), rae.read_lines(given.names)
    bridge = rae.Bridge.train(rae.load(given.model), captions.text, images, rows=captions.row)

    hits = bridge.search(given.query, images, k=3)
    for row, caption in zip(hits.rows, bridge.write(images[hits.rows]), strict=True):
        print(f"{names[row]}\t{caption}")


if __name__ == "__main__":
    main()
