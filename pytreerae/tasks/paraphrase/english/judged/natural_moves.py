"""Stricter rules for a phrase that moves, since no judge tells a natural move from a clumsy one."""

from __future__ import annotations

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import is_timed
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.words import words

_NATURAL_PENALTY = 0.4
_CLUMSY_PENALTY = 1.5  # on top of the rule's own
_BARRING_PENALTY = 5.0
_DATE_WORDS = 4  # of a phrase, among which one must tell a time
_MOST_PENALTY_OF_DATE = 1.0
_DATE_MARKERS = words("in on during since at")
_FREE_MARKERS = words("if when whenever unless because although before after once")
_FREE_ADVERBS = words(
    "however therefore usually typically generally sometimes occasionally currently originally "
    "initially recently later then eventually"
)
_FOCUSING_WORDS = words("most more best worse better occur occurs happen happens")
_MEASURES = words("second minute hour day week month year decade time moment soon long shortly")
_PRONOUNS = words("he she it they him her them his its their this these")
_ASKING_WORDS = words("tell know ask see check wonder wondering sure remember choose decide")
_LONGEST_CLAUSE = 22  # beyond this, the two halves lose sight of each other


def penalty_of_move(sentence: Sentence, edit: Edit) -> float:
    """The penalty of an edit, judged anew if it moves a phrase."""
    if _leaves_case_in_doubt(sentence, edit):
        return _BARRING_PENALTY
    if edit.name in ("move-adverb", "active"):
        return edit.penalty + _CLUMSY_PENALTY * _is_clumsy(sentence, edit)
    if edit.name not in ("move-forward", "move-back"):
        return edit.penalty
    keys = [key for key in edit.order if key < sentence.size]
    seam = next(at for at in range(1, len(keys)) if keys[at] < keys[at - 1])
    first = range(keys[0], keys[seam - 1] + 1)
    second = range(keys[seam], keys[-1] + 1)
    is_fronted = edit.name == "move-forward"
    phrase, body = (first, second) if is_fronted else (second, first)
    if _is_natural(sentence, phrase, body, is_fronted, edit.penalty):
        return _NATURAL_PENALTY
    return edit.penalty + _CLUMSY_PENALTY


def _leaves_case_in_doubt(sentence: Sentence, edit: Edit) -> bool:
    """Whether a first word goes further in, though nothing tells if it has a capital there."""
    goes_further_in = not edit.start and 0 in edit.order[1:] and sentence.is_capitalised
    word = sentence.words[0]
    is_name = not word.islower() and (word.isupper() or sentence.pos(1) == "PROPN")
    return goes_further_in and not is_name and sentence.statistics.is_rare(word, least_count=1)


def _is_clumsy(sentence: Sentence, edit: Edit) -> bool:
    """Of an adverb's move, or of a passive that becomes active."""
    if edit.name == "move-adverb":
        parts_pronoun = sentence.lower[0] == "however" and sentence.pos(2) == "PRON"
        return parts_pronoun or not sentence.has_word(range(edit.start, edit.end), _FREE_ADVERBS)
    # "Rust is usually caused by damp" does not say that damp usually causes rust.
    has_adverb = sentence.has(range(edit.start, edit.end), "ADV")
    if has_adverb or sentence.has_comma(range(edit.start, edit.end)):
        return True
    return sentence.upos[edit.start] == "PRON" or edit.end < sentence.limit


def _is_natural(
    sentence: Sentence, phrase: range, body: range, is_fronted: bool, penalty: float
) -> bool:
    """A condition, a reason, a source or a date may stand at either end of a single clause."""
    is_at_end = max(phrase.stop, body.stop) == sentence.limit
    is_single = sum(map(sentence.is_finite, body)) <= 1 and not sentence.has_comma(body)
    if not (is_at_end and is_single) or len(body) > _LONGEST_CLAUSE:
        return False
    if sentence.has_child(sentence.root, "conj") or sentence.has_comma(phrase):
        return False
    marker = sentence.lower[phrase.start]
    if marker == "according":
        return True
    if marker not in _FREE_MARKERS or not sentence.has_finite(phrase):
        is_date = is_timed(sentence, phrase[:_DATE_WORDS]) and marker in _DATE_MARKERS
        has_nouns = sum(sentence.upos[node] == "ADP" for node in body) > 1  # it may seem theirs
        return is_date and not has_nouns and penalty <= _MOST_PENALTY_OF_DATE
    # A pronoun must not come before its noun, nor a reason leave the "not" that covers it.
    now_first, now_second = (phrase, body) if is_fronted else (body, phrase)
    if sentence.has_word(now_first, _PRONOUNS) and sentence.has(now_second, "NOUN", "PROPN"):
        return False
    if is_fronted and sentence.has_word(body, _FOCUSING_WORDS):
        return False  # the clause is what the sentence is there to tell
    is_denied = any(node in body for node in sentence.negations)
    is_asked = marker in ("if", "when") and sentence.has_word(body, _ASKING_WORDS)
    is_contrast = marker == "when" and sentence.has_word(phrase, ("should", "could"))
    before = sentence.word(phrase.start - 1) if is_fronted else ""
    is_bound = before == "," or before.removesuffix("s") in _MEASURES  # "two days after it fell"
    return not (is_asked or is_contrast or is_bound or (is_denied and marker == "because"))
