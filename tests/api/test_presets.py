"""Every preset has every method, and refuses an argument that it cannot honour."""

import pytest
from support import QUICK_SEMANTIC

import pytreerae as rae


@pytest.mark.parametrize(
    "flags", [{"copy": True}, {"given_trees": True}, {"refine": False}, {"baseline": True}]
)
def test_a_semantic_model_refuses_the_flags_of_evaluate(semantic, unseen, flags):
    with pytest.raises(rae.UsageError, match="it cannot"):
        semantic.evaluate(unseen[:2], **flags)


def test_a_semantic_model_takes_the_flags_that_say_what_it_does(semantic, unseen):
    assert semantic.evaluate(unseen[:2], given_trees=False, baseline=False).exact_text == 1


def test_a_semantic_model_refuses_a_seed_for_responses(semantic, unseen):
    with pytest.raises(rae.UsageError, match="drop `seed`"):
        semantic.respond(unseen[:1], seed=1)


def test_an_autoencoder_that_is_asked_for_exact_text_gives_no_guess(model, unseen):
    first, second = model.encode(unseen[:2])
    with pytest.warns(rae.PytreeraeWarning, match="did not decode exactly"):
        assert model.decode([first, first + second], method="exact") == [unseen[0].text, ""]


def assert_named_by_members(topics, trees):
    assert sorted(row for topic in topics for row in topic.rows) == list(range(len(trees)))
    for topic in topics:
        assert (topic.sentence, topic.sentence.method) == (trees[topic.rows[0]].text, "member")


def test_an_autoencoder_names_topics_by_their_nearest_members(model, unseen):
    with pytest.warns(rae.PytreeraeWarning, match="cosines do not follow meaning"):
        assert_named_by_members(model.topics(unseen[:20], 3), unseen[:20])


def test_so_does_a_semantic_model_with_no_writer(training):
    settings = QUICK_SEMANTIC | {"writer_epochs": 0, "paraphraser": False}
    model = rae.TreeRAE.train(training[:50], **settings)
    assert_named_by_members(model.topics(training[:20], 3), training[:20])


def test_sentences_may_be_given_by_the_manuals_name(semantic):
    lines = ["The baker slept."]
    assert semantic.decode(semantic.encode(sentences=lines)) == lines
    assert semantic.reconstruct(sentences=lines) == lines
