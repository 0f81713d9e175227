"""Adds paraphrases to a small set of intents, and measures whether they help a classifier.

pip install pandas scikit-learn
python examples/augment_intents.py english train.tsv dev.tsv
"""

import argparse

import pandas as pd

import pytreerae as rae


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model")
    options.add_argument("train", help="a TSV file with the columns text and label")
    options.add_argument("dev", help="the same, to measure on")
    given = options.parse_args()

    model = rae.load(given.model)
    train, dev = (
        pd.read_table(path, dtype=str, keep_default_na=False) for path in (given.train, given.dev)
    )
    added = train.assign(text=model.paraphrase(train.text, n=4)).explode("text").dropna()
    for row in added.head(3).itertuples():
        print(f"{train.text[row.Index]}  ->  {row.text}")

    for name, rows in (("as given", train), ("with paraphrases", pd.concat([train, added]))):
        classifier = rae.Classifier.train(rows.text, rows.label, init=model)
        accuracy = classifier.evaluate(dev.text, dev.label).accuracy
        print(f"{name}: {len(rows)} rows, accuracy {accuracy:.1%}")


if __name__ == "__main__":
    main()
