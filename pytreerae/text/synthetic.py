"""A synthetic English corpus from a seeded grammar, for the demo, tests and benchmarks."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from pytreerae.text.corpus import Corpus
from pytreerae.text.detokenise import capitalise_opening, spacing_by_rule
from pytreerae.text.tree import Tree

_WORDS = {
    "person": "baker sailor teacher farmer painter doctor pilot gardener student neighbour miller "
    "poet weaver judge tailor shepherd fiddler nurse captain clerk",
    "name": "Ada Bruno Clara Dmitri Elif Farid Greta Hiro Imani Jonas Kavya Lucia Mateo Noor",
    "surname": "Okafor Lindqvist Moreau Tanaka Novak Haddad Silva Brennan",
    "thing": "letter basket lantern map ladder violin kettle blanket parcel bicycle mirror rope "
    "clock saddle notebook boat drum key barrel carpet",
    "place": "harbour market bridge garden station mill library tower river meadow kitchen chapel",
    "trait": "young tired cheerful quiet clever patient nervous proud sleepy famous",
    "look": "red heavy small broken wooden dusty green narrow golden plain",
    "transitive": "carried mended painted borrowed dropped opened polished packed wrapped moved "
    "found bought sold washed",
    "intransitive": "waited laughed slept sang arrived worked danced whistled rested paused",
    "saying": "said thought hoped noticed claimed remembered",
    "wishing": "wanted tried promised refused decided forgot",
    "infinitive": "carry mend paint borrow open sell hide clean",
    "manner": "slowly carefully gladly quietly suddenly finally",
    "near": "near behind beside inside at",
    "when": "because while after before although",
    "day": "Monday Tuesday Friday Sunday",
    "number": "two three four seven 12 30",
}


@dataclass
class _Node:
    word: str
    tag: str
    left: list[tuple[str, _Node]] = field(default_factory=list)
    right: list[tuple[str, _Node]] = field(default_factory=list)


def synthetic_corpus(size: int, seed: int = 0) -> Corpus:
    """`size` distinct sentences."""
    grammar, trees = _Grammar(seed), dict[str, Tree]()
    while len(trees) < size:
        tree = _as_tree(grammar.sentence())
        trees.setdefault(tree.text, tree)
    return Corpus(trees.values())


class _Grammar:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._words = {kind: words.split() for kind, words in _WORDS.items()}

    def sentence(self) -> _Node:
        root = self._clause(depth=0)
        if self._chance(0.2):
            clause = self._clause(depth=1)
            clause.left.insert(0, ("mark", self._pick("when", "SCONJ")))
            if self._chance(0.5):
                clause.right.append(("punct", _Node(",", "PUNCT")))
                root.left.insert(0, ("advcl", clause))
            else:
                root.right.append(("advcl", clause))
        elif self._chance(0.15):
            clause = self._clause(depth=1)
            clause.left[:0] = [("punct", _Node(",", "PUNCT")), ("cc", _Node("but", "CCONJ"))]
            root.right.append(("conj", clause))
        root.right.append(("punct", _Node(".", "PUNCT")))
        return root

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _pick(self, kind: str, tag: str) -> _Node:
        words = self._words[kind]
        return _Node(words[int(self._random.random() * len(words))], tag)

    def _clause(self, depth: int) -> _Node:
        if depth == 0 and self._chance(0.12):
            verb = self._pick("saying", "VERB")
            said = self._clause(depth + 1)
            said.left.insert(0, ("mark", _Node("that", "SCONJ")))
            verb.left, verb.right = [("nsubj", self._person(depth + 1))], [("ccomp", said)]
            return verb
        if self._chance(0.15):
            verb, agent = self._pick("transitive", "VERB"), self._person(depth + 1)
            agent.left.insert(0, ("case", _Node("by", "ADP")))
            verb.left = [("nsubj:pass", self._noun("thing")), ("aux:pass", _Node("was", "AUX"))]
            verb.right = [("obl:agent", agent)]
            return verb
        verb = self._predicate()
        verb.left.insert(0, ("nsubj", self._person(depth)))
        if self._chance(0.4):
            verb.right.append(("obl", self._location()))
        if self._chance(0.12):
            day = self._pick("day", "PROPN")
            day.left.append(("case", _Node("on", "ADP")))
            verb.right.append(("obl", day))
        return verb

    def _predicate(self) -> _Node:
        if self._chance(0.25):
            verb = self._pick("intransitive", "VERB")
        elif self._chance(0.2):
            verb, wish = self._pick("wishing", "VERB"), self._pick("infinitive", "VERB")
            wish.left, wish.right = [("mark", _Node("to", "PART"))], [("obj", self._object())]
            verb.right.append(("xcomp", wish))
        else:
            verb = self._pick("transitive", "VERB")
            verb.right.append(("obj", self._object()))
        if self._chance(0.2):
            verb.left.append(("advmod", self._pick("manner", "ADV")))
        return verb

    def _person(self, depth: int) -> _Node:
        if self._chance(0.3):
            name = self._pick("name", "PROPN")
            if self._chance(0.4):
                name.right.append(("flat", self._pick("surname", "PROPN")))
            return name
        person = self._noun("person")
        if depth == 0 and self._chance(0.15):
            clause = self._predicate()
            clause.left.insert(0, ("nsubj", _Node("who", "PRON")))
            person.right.append(("acl:relcl", clause))
        return person

    def _object(self) -> _Node:
        thing = self._noun("thing")
        if self._chance(0.12):
            thing.word += "s"
            thing.left[0] = ("nummod", self._pick("number", "NUM"))
        elif self._chance(0.15):
            owner = self._pick("name", "PROPN")
            owner.right.append(("case", _Node("'s", "PART")))
            thing.left[0] = ("nmod:poss", owner)
        if self._chance(0.15):
            other = self._noun("thing")
            other.left.insert(0, ("cc", _Node("and", "CCONJ")))
            thing.right.append(("conj", other))
        return thing

    def _location(self) -> _Node:
        place = self._pick("place", "NOUN")
        place.left = [("case", self._pick("near", "ADP")), ("det", _Node("the", "DET"))]
        return place

    def _noun(self, kind: str) -> _Node:
        noun = self._pick(kind, "NOUN")
        noun.left.append(("det", _Node("the" if self._chance(0.6) else "a", "DET")))
        for probability in (0.4, 0.1):
            adjective = ("amod", self._pick("trait" if kind == "person" else "look", "ADJ"))
            if self._chance(probability) and adjective not in noun.left:
                noun.left.append(adjective)
        return noun


def _as_tree(root: _Node) -> Tree:
    def in_order(relation: str, node: _Node, head: _Node | None) -> list[tuple[str, _Node, int]]:
        sides = [
            [row for r, c in side for row in in_order(r, c, node)]
            for side in (node.left, node.right)
        ]
        return [*sides[0], (relation, node, id(head)), *sides[1]]

    rows = in_order("root", root, None)
    numbers = {id(node): number for number, (_, node, _) in enumerate(rows, 1)}
    words = capitalise_opening([node.word for _, node, _ in rows])
    return Tree(
        words,
        [numbers.get(head, 0) for _, _, head in rows],
        [relation for relation, _, _ in rows],
        upos=[node.tag for _, node, _ in rows],
        space_after=spacing_by_rule(words),
    )
