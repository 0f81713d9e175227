"""The table of other wordings, and how a phrase is looked up in it."""

from __future__ import annotations

from collections.abc import Sequence

LONGEST_PHRASE = 4
SLOT = "<X>"  # in a pattern
LONGEST_OPENING = 7  # words before the slot
LONGEST_TAIL = 2  # and after it
CONTENT = ("NOUN", "VERB", "ADJ", "ADV")
# A verb's sense goes with what completes it. The last of these that it has marks its kind.
COMPLEMENT_ROLES = ("obj", "ccomp", "xcomp")
COMPLEMENTS = ("", "+", "&", ">")
LINK = "link"  # a preposition or a participle, between two nouns

# By phrase, kind and cue: other wordings, each with its penalty. A key with no cue holds for any
# that has no entry of its own. The kind is the phrase's tags, and the mark of its complement.
# Only a table that is not by tags has cues, and the kinds of `kind_of`.
PhraseEntries = dict[tuple[str, str, str], list[tuple[tuple[str, ...], float]]]

_CUE_REACH = 5


class PhraseTable:
    def __init__(self, table: PhraseEntries, by_tags: bool = True) -> None:
        self.table, self.by_tags = table, by_tags
        self.phrases = {phrase for phrase, _, _ in table}
        self.openings = {phrase.partition(" ")[0] for phrase in self.phrases}

    def of(self, phrase: str, kind: str, cue: str) -> list[tuple[tuple[str, ...], float]]:
        cued = self.table.get((phrase, kind, cue))
        return self.table.get((phrase, kind, ""), []) if cued is None else cued

    def lines(self) -> list[str]:
        return [
            "\t".join([*key, *(f"{penalty:.2f} {' '.join(words)}" for words, penalty in others)])
            for key, others in sorted(self.table.items())
        ]

    @staticmethod
    def from_lines(lines: list[str], by_tags: bool) -> PhraseTable:
        table: PhraseEntries = {}
        for line in lines:
            phrase, kind, cue, *others = line.split("\t")
            pairs = (other.split(" ", 1) for other in others)
            table[phrase, kind, cue] = [
                (tuple(text.split(" ")), float(penalty)) for penalty, text in pairs
            ]
        return PhraseTable(table, by_tags)


def slot_kind(heads: Sequence[int], upos: Sequence[str], tags: Sequence[str], span: range) -> str:
    """The tag of a verb with what follows it, or of the head of a whole noun phrase. Else empty."""
    tops = [node for node in span if heads[node] not in span and upos[node] != "PUNCT"]
    if len(tops) != 1:
        return ""
    if upos[span.start] == "VERB":
        return tags[span.start] * (tops[0] == span.start)
    is_whole = not span.start or upos[span.start - 1] not in ("DET", "ADJ", "NOUN", "PROPN", "NUM")
    return tags[tops[0]].replace("NNP", "NN") * (is_whole and upos[tops[0]] in ("NOUN", "PROPN"))


def kind_of(upos: Sequence[str], tags: Sequence[str], start: int, end: int) -> str:
    """Phrases of one kind can take each other's place, and agree alike. Empty for none."""
    inside = upos[start:end]
    before = upos[start - 1] if start else ""
    after = upos[end] if end < len(upos) else ""
    if all(tag == "NOUN" for tag in inside):
        return "" if after in ("NOUN", "PROPN") else tags[end - 1]
    is_verb = inside[0] == "VERB" and all(tag == "ADP" for tag in inside[1:])
    is_preposition = (
        inside[-1] == "ADP" and inside[0] in ("ADP", "ADV", "ADJ") and "VERB" not in inside
    )
    if before == "NOUN" and (is_preposition or (is_verb and tags[start] in ("VBG", "VBN"))):
        return LINK if after in ("DET", "ADJ", "NOUN", "PRON", "NUM") else ""
    if is_verb:
        takes_noun = after in ("DET", "ADJ", "NOUN", "PRON", "NUM", "PROPN")
        return tags[start] + "+" * takes_noun
    if is_preposition:
        return "ADP"
    return tags[start] if len(inside) == 1 and inside[0] in CONTENT else ""


def cue_of(words: Sequence[str], upos: Sequence[str], start: int, end: int) -> str:
    """The word that settles a phrase's sense: a noun's modifier, or else the next noun or word."""
    if upos[end - 1] == "NOUN":
        return words[start - 1] if start and upos[start - 1] in ("NOUN", "ADJ", "PROPN") else ""
    for at in range(end, min(len(words), end + _CUE_REACH)):
        if upos[at] == "NOUN" and (at + 1 == len(words) or upos[at + 1] != "NOUN"):
            return words[at]
        if upos[at] in ("ADP", "AUX", "PUNCT", "SCONJ", "PART"):
            return words[at] if at == end else ""
    return ""
