"""Groups the lines of a file by meaning, and writes a sentence for each group.

python examples/topics.py english lines.txt -k 5
"""

import argparse

import pytreerae as rae


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model")
    options.add_argument("text", help="one sentence a line")
    options.add_argument("-k", type=int, default=10, help="the number of groups")
    given = options.parse_args()

    lines = rae.read_lines(given.text)
    for topic in rae.load(given.model).topics(lines, given.k):
        print(f"{len(topic.rows)} lines: {topic.sentence}")
        print(f"  most typical:  {lines[topic.rows[0]]}")
        print(f"  least typical: {lines[topic.rows[-1]]}")


if __name__ == "__main__":
    main()
