"""The native parser's tokens, sentences and spacing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import QUICK_NATIVE, ROOT

import pytreerae as rae
from pytreerae.formats.conllu import format_tree
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.text.corpus import Strings

PIECES = st.sampled_from(
    [*" \t\xa0\0\n\r.'-_@#{}[]()<>/:é\u0301\u200d😡aZ7—£°³，", "http://", "du", "n't"]
)
LINES = st.lists(st.text() | st.lists(PIECES).map("".join), max_size=5)


@pytest.fixture(scope="module")
def parser(native_path):
    return rae.Parser(native_path)


@pytest.fixture(scope="module")
def french(tmp_path_factory):
    """ "des" stands for two words after "parle", and for itself after "mange"."""

    def tree(words, heads, **more):
        spaces = [
            not (a.endswith("'") or b == ".") for a, b in zip(words, [*words[1:], ""], strict=True)
        ]
        for first, _, _ in more.get("multiwords", ()):
            spaces[first - 1] = False
        relations = ["dep" if head else "root" for head in heads]
        return rae.Tree(words, heads, relations, space_after=spaces, **more)

    trees = [
        made
        for noun in ("pommes", "poires", "figues", "noix")
        for made in (
            tree(
                ["Il", "parle", "de", "les", noun, "."],
                [2, 0, 5, 5, 2, 2],
                multiwords=[(3, 4, "des")],
            ),
            tree(["Il", "mange", "des", noun, "."], [2, 0, 4, 2, 2]),
            tree(["J'", "aime", "M.", "Li", "."], [2, 0, 2, 3, 2]),
            tree(["Il", "da", "le", noun], [2, 0, 2, 2], multiwords=[(2, 3, "dale")]),
        )
    ]
    path = tmp_path_factory.mktemp("parser") / "french.safetensors"
    return rae.Parser.train(trees * 20, path, **QUICK_NATIVE | {"epochs": 1})


@settings(max_examples=300)
@given(LINES)
def test_no_character_is_dropped_or_changed(parser, french, lines):
    for model in (parser, french):
        trees = model.parse(lines)
        for line, tree in zip(lines, trees, strict=True):
            assert tree.text == line or not (tree or line.replace("\0", " ").strip())
        assert list(rae.Corpus(list(trees))[::-1]) == list(trees)[::-1]
        assert [model.parse([line])[0] for line in lines] == list(trees)


@given(st.text() | st.lists(PIECES).map("".join))
def test_splitting_keeps_all_but_white_space(parser, text):
    assert "".join("".join(parser.split(text)).split()) == "".join(text.replace("\0", " ").split())


@pytest.mark.parametrize(
    "token",
    [
        "https://example.org/a_(b)?c=1&d=2#e",
        "www.example.co.uk/x.html",
        "example.com",
        "my_report-2.pdf",
        "ada.l+maps@mail.example.org",
        "A7X-99231",
        "inv-2024-001",
        "v1.2.3",
        "user_id",
        "2024-01-15",
        "@ada",
        "#maps",
        "{name}",
        "{{ user.name }}",
        "${HOME}",
        "%(count)d",
        "<CITY>",
        "[New York](city)",
        "😡",
        "👨‍👩‍👧‍👦",
        "👍🏽",
        "🇫🇷",
        "1️⃣",
    ],
)
def test_addresses_codes_emoji_and_slots_stay_whole_and_apart_from_a_stop(parser, token):
    for line in (f"Ada saw {token}.", f"Ada saw {token}!", f"({token}), Ada said"):
        (tree,) = parser.parse([line])
        assert token in tree.words and tree.text == line


def everyday_tokens():
    rows = (ROOT / "tests/inputs/everyday/tokens.tsv").read_text(encoding="utf-8").splitlines()
    return [row.split("\t") for row in rows]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *everyday_tokens(),
        ("Ada paid 30€ or ¥300", "Ada paid 30 € or ¥ 300"),
        ("Ada saw Rome–Paris 1990–1995", "Ada saw Rome – Paris 1990 – 1995"),
        ("Ada sang…«well»——loudly", "Ada sang … « well » —— loudly"),
        ("Ada saw 5×3±2 Acme™ dogs", "Ada saw 5 × 3 ± 2 Acme ™ dogs"),
        ("Ada sang，Bob ran。", "Ada sang ， Bob ran 。"),
        ("Prof. Lind saw approx. 3 dogs", "Prof. Lind saw approx. 3 dogs"),
        ("Ada saw [£5—cheap](price)", "Ada saw [£5—cheap](price)"),
    ],
)
def test_signs_part_from_words_and_an_abbreviation_keeps_its_stop(parser, line, expected):
    (tree,) = parser.parse([line])
    assert " ".join(tree.words) == expected and tree.text == line


def test_a_sign_that_training_never_met_is_read_as_a_commoner_one():
    forms = Strings.of(["$", "$", "€", "€", "-", "-"])
    lexicon = Lexicon.learn(forms, None, ParserConfig())
    dollar, rupee, euro, hyphen, dash, dots = lexicon.read(["$", "₹", "€", "-", "–", "…"])[0]
    assert rupee == dollar != euro and dash == hyphen != 0 and dots == 0


def test_emoji_part_from_words_and_accents_never_do(parser):
    assert parser.parse(["late😡😡"])[0].words == ["late", "😡", "😡"]
    assert not any(
        word[0] == "\u0301" for word in parser.parse(["Ada sang.\u0301 e\u0301"])[0].words
    )


def test_multiword_tokens_are_learned_with_their_contexts(french):
    lines = [
        "Il parle des noix.",
        "Il mange des noix.",
        "IL PARLE DES NOIX",
        "J'aime M. Li.",
        "Il dale noix",
    ]
    parts, whole, capitals, elided, joined = french.parse(lines)
    assert parts.words[2:4] == ["de", "les"] and parts.multiwords == [(3, 4, "des")]
    assert whole.words[2] == "des" and not whole.multiwords
    assert capitals.words[2:4] == ["DE", "LES"] and capitals.text == lines[2]
    assert elided.words == ["J'", "aime", "M.", "Li", "."]
    assert joined.words[1:3] == ["da", "le"] and joined.multiwords == [(2, 3, "dale")]


def test_running_text_is_split_where_the_treebank_would(french, parser, unseen):
    sentences = ["J'aime M. Li.", "Il mange des noix.", "Il parle des poires."]
    assert list(french.split(" ".join(sentences))) == sentences
    texts = [tree.text for tree in unseen]
    assert list(parser.split([" ".join(texts[:50]), "", *texts[50:]])) == texts


def test_irregular_spaces_are_written_as_conllu_has_them(french):
    (tree,) = french.parse([" Il  parle des\tnoix\xa0.\n"])
    text, *rows = format_tree(tree).strip().split("\n")
    assert text == "# text = Il  parle des\tnoix\xa0."
    assert [row.split("\t")[9] for row in rows] == [
        *(r"SpacesAfter=\s\s|SpacesBefore=\s", "_", r"SpacesAfter=\t", "_", "_"),
        *(r"SpacesAfter=\u00A0", r"SpacesAfter=\n"),
    ]
    with pytest.raises(rae.UsageError, match="must be white space"):
        rae.Tree(["a"], [0], ["root"], spaces=[(1, "b")])


def test_a_line_at_the_limit_is_parsed_and_one_past_it_is_refused(parser):
    longest = ["the " * 4999 + "dog", "a." * 2000, "a" * 200_000]
    for line in longest[:2]:
        assert parser.parse([line])[0].text == line
    assert len(parser.parse(longest[2:])[0]) == 1
    for line in ("the " * 5001, "a" * 200_001, "😡" * 5001):
        with pytest.raises(rae.InputError, match="line 2: the line has more than 5,000 words"):
            parser.parse(["Ada sang.", line])
