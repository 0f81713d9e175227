"""The search of `english`: with judges that each test scripts, and with its pretrained ones."""

import dataclasses
import pickle
import re

import numpy as np
import pytest
from support import INPUTS, run_command, skip_without_hub, tree_of

import pytreerae as rae
from pytreerae.formats.packaged_models import packaged_file
from pytreerae.tasks.paraphrase.english.judged import synonym_lists
from pytreerae.tasks.paraphrase.english.morphology import inflect
from pytreerae.tasks.paraphrase.judged.judges import Judges

PURCHASE = "They will buy the house."


class Script:
    """Judges that find all words alike, but for those that a test sets apart."""

    def __init__(self):
        self.unlikely = {}  # the log-probability of a filling
        self.strange = ()  # words that turn a text's meaning
        self.gaps = []

    def fillings(self, gaps):
        self.gaps += gaps
        return [np.array([self.unlikely.get(text, -1.0) for text in texts]) for *_, texts in gaps]

    def vectors(self, texts):
        is_strange = np.array([any(word in text for word in self.strange) for text in texts])
        return np.column_stack([is_strange, ~is_strange]).astype(np.float32)


@pytest.fixture(scope="module")
def packaged():
    return rae.TreeRAE(packaged_file("english"))


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def scripted(packaged, script, monkeypatch):
    judges = Judges(script.fillings, script.vectors)
    paraphraser = dataclasses.replace(packaged._engine.paraphraser, judges=judges)
    monkeypatch.setattr(packaged._engine, "paraphraser", paraphraser)
    return packaged


@pytest.fixture
def english(shared_folders, packaged):
    skip_without_hub()
    return packaged


def answers(model, line, **options):
    return model.paraphrase([line], 20, **options)[0]


def test_english_has_no_small_models_but_knows_terms(packaged):
    known = packaged._engine.paraphraser.known
    assert known.fluency is None and known.critic is None
    assert "hard drive" in known.terms


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("She chose the largest box.", "She selected the biggest box."),
        ("Turn the lamp off now.", "Switch the lamp off now."),
        ("How do I pay the bill?", "How can I pay the bill?"),
        ("how do i pay the bill", "what do i need to do to pay the bill"),
        ("I can't open the door.", "I am not able to open the door."),
        ("Why did the payment fail?", "Can you tell me why the payment failed?"),
        ("Why hasn't my parcel arrived?", "How come my parcel hasn't arrived?"),
        (
            "Is there a bank in the village?",
            "I would like to know if there is a bank in the village.",
        ),
        ("Who wrote this letter?", "Can you tell me who wrote this letter?"),
        ("Please water my plants.", "Water my plants, please."),
        ("Please water my plants.", "Could you please water my plants?"),
        ("Send me the map.", "Send the map to me."),
        ("Turn off the lamp.", "Turn the lamp off."),
        ("Symptoms include fever and thirst.", "Fever and thirst are among the symptoms."),
        ("The main cause of the fault is a leak.", "A leak is the main cause of the fault."),
        ("It rained, but we left.", "Although it rained, we left."),
        ("The mayor says that the road is safe.", "According to the mayor, the road is safe."),
        ("Ada warned on Monday that the road was wet.", "The road was wet, Ada warned on Monday."),
        ("The road is safe, according to Ada.", "According to Ada, the road is safe."),
        ('"The road is safe," said Ada.', '"The road is safe," Ada said.'),
        ("The boy must wear a hat.", "The boy has to wear a hat."),
        ("Cities like Rome are old.", "Cities such as Rome are old."),
        ("But the road is closed.", "However, the road is closed."),
        ("I sent the letter last week.", "Last week, I sent the letter."),
        ("If the road floods, we will stay.", "We will stay if the road floods."),
    ],
)
def test_it_proposes(scripted, line, wanted):
    assert wanted in answers(scripted, line)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("It must be late.", "has to"),
        ("Oats are a whole grain.", "entire"),
        ("Nobody said that the road was wet.", "said\\.$"),
        ("Why is that?", "How come"),
        ("The damage was caused by rain.", "(resulted in|led to) by"),
        ("You may leave now.", "might"),
        ("Take two tablets with food.", "Could"),
        ("Can you get cancer from smoking?", "^Would"),
        ("Isn't the shop open?", "if"),
        ("How do I pay?", "how I pay"),
        ("We stayed because of the rain.", "since of"),
        ("What is wrong with the pump?", "incorrect"),
        ("The large intestine absorbs water.", "big"),
        ("Crohn's disease is a rare illness.", "Crohn's (illness|condition)"),
        ("Tell me if the road is open.", "^If"),
        ("If the cancer is small, it is curable.", "^It"),
        ("The pain can last two days after the wound has healed.", "^After"),
        ("Rust is usually caused by damp.", "^Damp"),
        ("Side effects include nausea or thirst.", "among"),
        ("give me the latest news", "could you i"),
        ("I was charged a fee.", "a charge"),
    ],
)
def test_the_rules_refuse_what_the_judges_would_pass(scripted, line, unwanted):
    assert [text for text in answers(scripted, line) if re.search(unwanted, text)] == []


def test_each_listed_verb_can_be_inflected():
    for by_kind in (synonym_lists.CERTAIN, synonym_lists.SURE, synonym_lists.USUAL):
        lists = [text for kind, text in by_kind.items() if kind.startswith("VERB")]
        for entry in ",".join(lists).split(","):
            for wording in re.split("[=>/]", entry.partition(":")[0]):
                assert inflect(wording.split()[0], "VBG", "VB"), entry


def test_t5_sees_the_word_in_its_context_and_lowers_the_confidence(scripted, script):
    (easy,) = answers(scripted, PURCHASE)
    assert ("They will", " the house.", ["buy", "purchase"]) in script.gaps
    script.unlikely["purchase"] = -5.0
    (doubtful,) = answers(scripted, PURCHASE)
    assert 1 > easy.confidence > doubtful.confidence > 0.85
    assert pickle.loads(pickle.dumps(doubtful)).confidence == doubtful.confidence


def test_boldness_buys_what_t5_doubts(scripted, script):
    script.unlikely["purchase"] = -11.0
    assert answers(scripted, PURCHASE) == []
    assert "They will purchase the house." in answers(scripted, PURCHASE, boldness=3)
    assert answers(scripted, PURCHASE, weights={"fluency": 0})


def test_the_teacher_refuses_another_meaning(scripted, script):
    script.strange = ["purchase"]
    assert answers(scripted, PURCHASE) == []


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("A baker saw two sailors.", True),
        ("Two sailors saw the baker.", False),
        ("The baker saw three sailors.", False),
    ],
)
def test_the_tree_refuses_other_roles_and_numbers(scripted, text, is_kept):
    proposers = [lambda _: scripted.parser.parse([text])]
    found = answers(scripted, "The baker saw two sailors.", proposers=proposers)
    assert (text in found) == is_kept


def test_t5_fills_an_open_node(scripted, script):
    script.unlikely["hound"] = -0.1
    opened = tree_of("The/DT/2/det _/NN/3/nsubj slept/VBD/0/root ././3/punct")

    def offers(tree, index):
        return ["mutt", "hound"] if tree.words[index] == "_" else []

    found = answers(scripted, "The dog slept.", proposers=[lambda _: [opened]], fillers=[offers])
    assert found == ["The hound slept."]


def test_the_users_limits_hold(scripted):
    assert answers(scripted, PURCHASE, keep=["buy"]) == []
    assert answers(scripted, "I can't open the door.", keep=["n't"]) == []
    assert answers(scripted, "How do I pay?", max_words=5) == ["How can I pay?"]
    liked = scripted.paraphrase(["The police found the thief."], like="The map was drawn by Ada.")
    assert liked == [["The thief was found by the police."]]


def test_a_model_that_is_adapted_with_pairs_learns_their_wordings(english):
    things = "boat ship raft canoe barge ferry yacht kayak".split()
    pairs = [(f"They sold the {thing}.", f"They traded the {thing}.") for thing in things]
    lines = [line for pair in pairs for line in pair]
    adapted = rae.TreeRAE.train(lines, pairs=pairs, init=english, epochs=1)
    assert "We traded the ship." in answers(adapted, "We sold the ship.", boldness=4)
    assert "hard drive" in adapted._engine.paraphraser.known.terms


def test_without_the_pretrained_models_one_message_gives_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no-hub"))
    done = run_command("paraphrase", "english", "-", stdin=PURCHASE, status=1)
    assert not done.stdout and "Traceback" not in done.stderr
    assert re.search("paraphrasing need google-t5/t5-small.*PYTREERAE_T5", done.stderr)


def test_the_pretrained_judges_fall_into_no_known_trap(english):
    paths = sorted((INPUTS / "everyday").glob("para_*.tsv"))
    cases = [line.split("\t") for path in paths for line in path.read_text().splitlines()]
    lists = english.paraphrase([line for line, _ in cases], 3)
    for (_, pattern), found in zip(cases, lists, strict=True):
        assert [text for text in found if re.search(pattern, text)] == []
    assert sum(map(bool, lists)) > len(cases) / 3


def test_a_lines_paraphrases_depend_on_neither_its_batch_nor_threads(english):
    lines = [PURCHASE, "", "Why did the payment fail?", "The error often occurs in large files."]
    together = english.paraphrase(lines, 2, threads=2)
    alone = [english.paraphrase([line], 2, threads=1)[0] for line in lines]
    assert together == alone and all(together[2:])
    assert [text.confidence for text in together[3]] == [text.confidence for text in alone[3]]
