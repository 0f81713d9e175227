"""What around a phrase settles its sense: the words beside it in the tree, and its grammar.

The cues of grammar are in capitals:

    NUM, VERB, ...    a word of that part of speech comes next
    COMMA             a comma comes before
    SINGULAR, PLURAL  it is the auxiliary of a plain statement, whose verb would agree so
    LABEL             it gives the noun before it a name, as in "a protein called keratin"
    EXAMPLE           it brings examples of the noun before it, as in "metals like tin"
"""

from __future__ import annotations

from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import is_plural, lemma


def stem_at(sentence: Sentence, node: int) -> str:
    """The lemma of a noun or a verb, and any other word as it is."""
    word = sentence.lower[node]
    if sentence.upos[node] not in ("NOUN", "VERB"):
        return word
    return lemma(word, sentence.upos[node], sentence.tags[node]) or word


def cues_of(sentence: Sentence, span: range) -> set[str]:
    """The words and stems of a phrase's head and dependents, with their own small words, and the
    cues of its grammar."""
    nodes = {child for node in span for child in sentence.children[node]}
    nodes |= {sentence.heads[node] for node in span if node != sentence.root}
    nodes |= {
        small for node in nodes for small in sentence.dependents(node, "compound", "case", "expl")
    }
    found = {word for node in nodes for word in (sentence.lower[node], stem_at(sentence, node))}

    first = span.start
    grammar = {
        sentence.pos(span.stop): sentence.roles[first] != "case",
        "COMMA": sentence.word(first - 1) == ",",
        _agreement(sentence, first): True,
        "LABEL": sentence.roles[first] == "acl" and _is_label(sentence, first),
        "EXAMPLE": sentence.roles[first] == "case" and _is_example(sentence, first),
    }
    return found | {cue for cue, holds in grammar.items() if holds}


def _agreement(sentence: Sentence, auxiliary: int) -> str:
    """Blank where "must" may be a guess, as in "it must be late", or may not have a "to"."""
    verb = auxiliary + 1
    if sentence.roles[auxiliary] != "aux" or sentence.heads[auxiliary] != verb:
        return ""
    subject = sentence.child(verb, "nsubj")
    is_plain = sentence.upos[verb] == "VERB" and sentence.lower[verb] not in ("have", "be")
    if subject is None or subject > auxiliary or not is_plain or not sentence.is_statement:
        return ""
    if sentence.lower[subject] in ("who", "which", "that"):
        return ""
    return (
        "PLURAL" if is_plural(sentence, subject) or sentence.lower[subject] == "i" else "SINGULAR"
    )


def _is_label(sentence: Sentence, participle: int) -> bool:
    names = sentence.pos(participle + 1) in ("NOUN", "PROPN", "ADJ", "DET")
    return names and sentence.pos(participle - 1) == "NOUN"


def _is_example(sentence: Sentence, preposition: int) -> bool:
    example = sentence.heads[preposition]
    follows_plural = preposition > 0 and sentence.tags[preposition - 1] == "NNS"
    is_attached = sentence.heads[example] == preposition - 1
    return follows_plural and is_attached and sentence.upos[example] in ("NOUN", "PROPN")
