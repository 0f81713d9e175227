"""What pairs teach, how a candidate is judged and checked, and lines as people write them."""

import csv
import json

import pytest
from support import INPUTS, QUICK_SEMANTIC, run_command, tree_of

import pytreerae as rae
from pytreerae.tasks.paraphrase.check import Checker

REPORTED = INPUTS / "reported" / "text"
THINGS = "map lamp boat drum kettle rope clock key".split()
NAMES = [
    first + last for first in "Ba De Fi Go Hu Ki Lo Mu".split() for last in "lan mir ton".split()
]


def deed(name, verb, thing):
    return tree_of(
        f"{name}/NNP/2/nsubj {verb}/VBD/0/root the/DT/4/det {thing}/NN/2/obj ././2/punct"
    )


def question(opening, verb, thing):
    top = len(opening.split()) + 1
    words = [
        f"{word}/{top}/{relation}" for word, relation in (w.rsplit("/", 1) for w in opening.split())
    ]
    return tree_of(
        " ".join(
            [*words, f"{verb}/VB/0/root the/DT/{top + 2}/det {thing}/NN/{top}/obj ?/./{top}/punct"]
        )
    )


HOW, WAY = (
    "How/WRB/advmod do/VBP/aux I/PRP/nsubj",
    "Is/VBZ/cop there/EX/expl a/DT/det way/NN/nsubj to/TO/mark",
)


def pairs():
    """ "Ran" is "managed" with a shop or an inn, and "finished" with a race or a mile."""
    for name in NAMES:
        for thing in ("shop", "inn", "race", "mile"):
            yield (
                deed(name, "ran", thing),
                deed(name, "managed" if thing in "shop inn" else "finished", thing),
            )
    for name in NAMES[:2]:
        yield deed(name, "sank", "boat"), deed(name, "scuttled", "boat")
    for thing in THINGS:
        yield question(HOW, "clean", thing), question(WAY, "clean", thing)


@pytest.fixture(scope="module")
def taught():
    settings = QUICK_SEMANTIC | {"writer_epochs": 0, "word_size": 16}
    text = [tree for pair in pairs() for tree in pair] * 4
    return lambda **more: rae.TreeRAE.train(text, pairs=list(pairs()), **settings | more)


@pytest.fixture(scope="module")
def reworder(taught):
    return taught()


def made_by(edit, model, tree, **options):
    return [p for p in model.paraphrase([tree], 9, boldness=3, **options)[0] if p.edits == (edit,)]


def test_the_critic_tells_the_senses_of_a_word_apart(reworder):
    for thing, right, wrong in (("shop", "managed", "finished"), ("race", "finished", "managed")):
        found = made_by("wording", reworder, deed("Ada", "ran", thing), weights={"fluency": 0})
        fits = {p.tokens[1]: p.scores["critic"] for p in found}
        assert found[0].tokens[1] == right and fits[right] > fits.get(wrong, -9) + 0.2


def test_a_pattern_takes_any_subtree(reworder):
    found = made_by("pattern", reworder, question(HOW, "activate", "card"))
    assert found == ["Is there a way to activate the card?"]


def test_no_part_of_a_term_in_wordnet_is_reworded(taught, tmp_path):
    for name in ("noun", "adj", "adv"):
        (tmp_path / f"index.{name}").write_text("  1 A licence.\n")
    (tmp_path / "index.verb").write_text("ran_the_shop v 1 0 1 0 002\n")
    model = taught(wordnet=tmp_path)
    assert made_by("wording", model, deed("Ada", "ran", "inn"))
    assert not made_by("wording", model, deed("Ada", "ran", "shop"))


def test_wordnet_vouches_for_a_rare_synonym(taught, reworder, tmp_path):
    for name in ("noun", "adj", "adv"):
        (tmp_path / f"index.{name}").write_text("  1 A licence.\n")
    (tmp_path / "index.verb").write_text("sank v 2 1 @ 2 0 001 002\nscuttled v 1 0 1 0 002\n")
    source = deed("Ada", "sank", "boat")
    assert not made_by("wording", reworder, source)
    assert made_by("wording", taught(wordnet=tmp_path), source) == ["Ada scuttled the boat."]
    (tmp_path / "index.adv").write_text("  1 A licence.\nsoon\n")
    with pytest.raises(rae.InputError, match=r"index\.adv, line 2"):
        taught(wordnet=tmp_path)


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("A baker found a sailor.", True),
        ("The sailor found the baker.", False),
        ("The baker painted a red boat.", False),
    ],
)
def test_the_check_refuses_other_roles_and_meanings(semantic, text, is_kept):
    options = {"proposers": [lambda tree: semantic.parser.parse([text])], "weights": {"fluency": 0}}
    found = semantic.paraphrase(["The baker found the sailor."], 9, boldness=2, **options)[0]
    assert (text in found) == is_kept and "The sailor was found by the baker." in found


def test_the_check_refuses_a_lost_negation(reworder):
    checker = Checker(reworder._engine.meaning, None)
    denied = tree_of("Ada/NNP/3/nsubj never/RB/3/advmod sang/VBD/0/root")
    candidates = [denied, tree_of("Ada/NNP/2/nsubj sang/VBD/0/root")]
    verdicts = checker.verdicts([denied] * 2, checker.encode([denied] * 2), candidates, 9)
    assert [verdict.holds for verdict in verdicts] == [True, False]


def test_boldness_answers_more_lines(model, unseen):
    counts = [sum(map(bool, model.paraphrase(unseen, boldness=b))) for b in (0, 1, 3)]
    assert counts[0] < counts[1] <= counts[2]


@pytest.fixture(params=["model", "semantic"])
def paraphrased(request, parser_path):
    """With UDPipe, and with a model's own parser."""
    path = request.getfixturevalue(f"{request.param}_path")

    def run(lines):
        parser = ["--parser", parser_path] * (request.param == "model")
        result = run_command("paraphrase", path, "-", "-n", 3, *parser, stdin="\n".join(lines))
        return [line.split("\t") if line else [] for line in result.stdout.splitlines()]

    return run


def test_capitals_are_kept_as_they_were(paraphrased):
    line = "The boat was painted by the baker."
    plain, upper, title, lower = paraphrased([line, line.upper(), line.title(), line.lower()])
    assert plain[0] == "The baker painted the boat."
    assert (upper[0], title[0], lower[0]) == (plain[0].upper(), plain[0].title(), plain[0].lower())


def test_a_title_keeps_its_acronyms(paraphrased):
    assert paraphrased(["The Boat Was Painted By The BBC."])[0][0] == "The BBC Painted The Boat."


def test_each_sentence_of_a_line_is_reworded_alone(paraphrased):
    ((best, *_),) = paraphrased(["The baker found a map. Ada slept. The rope was sold by Hiro."])
    assert best == "A map was found by the baker. Ada slept. Hiro sold the rope."


@pytest.mark.filterwarnings("ignore:.*relation")
def test_slots_addresses_and_the_order_of_events_stay(paraphrased):
    wholes = [
        "<NAME>",
        "<CITY>",
        "{date}",
        "{city}",
        "{shop}",
        "{parcel}",
        "[big house](item)",
        "{big}",
    ]
    wholes += [
        "[film](product)",
        "[Lyon](city)",
        "{{user}}",
        "%s",
        "%(name)s",
        "ann.lee@example.org",
    ]
    wholes += ["https://example.org/a-b/c?x=1&y=2", "10.0.0.12", "55-AB12(7)", "from 200 to 900"]
    lines = [line for path in sorted(REPORTED.iterdir()) for line in rae.read_lines(path)]
    for line, found in zip(lines, paraphrased(lines), strict=True):
        for text in found:
            assert all(whole in text for whole in wholes if whole in line)
            assert text.endswith(".") == line.endswith(".") and ".," not in text
            if " and " in line:
                assert line.split(" and ")[1].split()[-1] in text.split(" and ")[1]


def test_a_slot_that_a_parser_cut_up_moves_whole(model):
    tree = tree_of(
        "Ada/NNP/2/nsubj sold/VBD/0/root maps/NNS/2/obj in/IN/6/case </,/6/punct CITY/NNP/2/obl >./,/2/punct"
    )
    tree.space_after[4:6] = False, False
    assert "Maps were sold by Ada in <CITY>." in model.paraphrase([tree], 9, boldness=3)[0]


def test_what_may_be_a_name_stays_in_a_line_with_no_capitals(model):
    rest = "/PRP/2/nsubj ate/VBD/0/root a/DT/5/det big/JJ/5/amod mac/NN/2/obj"
    assert made_by("synonym", model, tree_of("We" + rest)) == ["We ate a large mac"]
    assert made_by("synonym", model, tree_of("we" + rest)) == []


def test_the_command_counts_the_lines_that_got_nothing(semantic_path):
    text = "The baker found a map.\n\nAda slept.\n"
    for options in ([], ["--fallback", "copy"]):
        errors = run_command("paraphrase", semantic_path, "-", *options, stdin=text).stderr
        assert errors.endswith("1 of 2 lines got no paraphrase\n")


ACTIVE, PASSIVE = "The baker found a map.", "A map was found by the baker."


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        (
            "t.csv",
            'id;Text;note\n01;{a};"x;\n""y"""\n2;;z\n',
            'id;Text;note\n01;{a};"x;\n""y"""\n01;{p};"x;\n""y"""\n2;;z\n',
        ),
        ("t.tsv", 'text\tnote\n{a}\tsay "hi"\n', 'text\tnote\n{a}\tsay "hi"\n{p}\tsay "hi"\n'),
        (
            "t.jsonl",
            '{{"n": 1.10, "x": {{"text": [1]}}, "text": "{a}"}}\n',
            '{{"n": 1.10, "x": {{"text": [1]}}, "text": "{a}"}}\n{{"n": 1.10, "x": {{"text": [1]}}, "text": "{p}"}}\n',
        ),
        (
            "t.txt",
            "__label__a __label__b {a}\n",
            "__label__a __label__b {a}\n__label__a __label__b {p}\n",
        ),
    ],
)
def test_augment_keeps_every_row_and_its_other_cells(
    semantic_path, tmp_path, name, table, expected
):
    (tmp_path / name).write_text(table.format(a=ACTIVE))
    run_command(
        "augment", semantic_path, tmp_path / name, "-o", output := tmp_path / f"more-{name}"
    )
    assert output.read_text() == expected.format(a=ACTIVE, p=PASSIVE)


def test_augment_writes_the_form_that_is_named_or_nothing(semantic_path, tmp_path):
    (table := tmp_path / "t.tsv").write_text(f"query\tlabel\n{ACTIVE}\ta,b\n")
    command = "augment", semantic_path, table, "-o", tmp_path / "more.csv"
    assert "no column 'text'" in run_command(*command, status=1).stderr
    assert not (tmp_path / "more.csv").exists()
    run_command(*command, "--text-column", "query")
    rows = list(csv.reader((tmp_path / "more.csv").read_text().splitlines()))
    assert rows == [["query", "label"], [ACTIVE, "a,b"], [PASSIVE, "a,b"]]
    table.write_text(json.dumps({"text": ACTIVE}))
    assert "keep the form" in run_command(*command, status=1).stderr
