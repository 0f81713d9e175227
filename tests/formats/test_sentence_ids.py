"""UD's validator wants a `# sent_id` on every sentence, and no two alike."""

import re

from support import chain

import pytreerae as rae


def ids_in(path):
    return [
        int(found) for found in re.findall(r"^# sent_id = (.+)\n# text", path.read_text(), re.M)
    ]


def test_a_sentences_id_is_its_place_among_the_trees(tmp_path):
    trees = [chain(2), rae.Tree(), chain(2), chain(3)]
    rae.write_conllu(iter(trees), tmp_path / "trees")
    assert ids_in(tmp_path / "trees") == [1, 3, 4]
    assert "\n\n# empty\n\n" in (tmp_path / "trees").read_text()
    assert list(rae.read_conllu(tmp_path / "trees")) == trees
