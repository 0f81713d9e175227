"""Small runs on real corpora. They are skipped where the data is absent."""

import pytreerae as rae


def test_real_sentences_come_back_from_raw_text(data):
    model = rae.TreeRAE.train(
        rae.read_conllu(data / "ud-ewt/train.conllu.gz")[:3000],
        vectors=data / "glove/glove.6B.100d.top100k.txt.gz",
        epochs=1,
    )
    lines = rae.read_lines(data / "wiki-trivia/dev.txt.gz")[:60]
    trees = rae.Parser(data / "udpipe/english-ewt.udpipe").parse(lines)
    assert sum(map(str.__eq__, model.reconstruct(trees), lines)) >= 57
    assert model.evaluate(trees, baseline=False).known_word_accuracy > 0.99
    assert model.evaluate(trees, given_trees=False, baseline=False).bleu > 75
