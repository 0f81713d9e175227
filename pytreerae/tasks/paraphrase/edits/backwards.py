"""Moving the phrase that opens a sentence to the end of its clause, or behind its subject."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import SHORT_OPENER, is_timed, subject_span
from pytreerae.tasks.paraphrase.edits.sentence import NOMINALS, Sentence

_ARGUMENT = -4.0  # a marker this immobile never opens an adjunct


def _opener(s: Sentence) -> tuple[range, int] | None:
    """The phrase before the subject, and where the rest starts."""
    subject = subject_span(s)
    for node in s.dependents(s.root, "obl", "advcl"):
        span = s.span(node)
        if span and subject and span.start == 0 and len(span) > 1 and s.pos(0) not in NOMINALS:
            rest = span.stop + (s.word(span.stop) == ",")
            if rest == subject.start and (rest > span.stop or len(span) <= SHORT_OPENER):
                return span, rest
    # Where the parse is wrong, a comma with a subject after it still shows where the phrase ends.
    commas = s.commas(range(2, s.limit))
    for comma in commas[:3] if _opens_phrase(s, 0) else ():
        span, rest = s.cut(0, comma), comma + 1
        stop = next((node for node in commas if node > comma), s.limit)
        has_subject = s.opens_subject(rest) and (stop == s.limit or s.has_finite(range(rest, stop)))
        is_order = comma <= SHORT_OPENER and stop - rest > 2 and s.pos(rest) in ("VERB", "NOUN")
        in_date = s.pos(rest) == "NUM" and s.pos(comma - 1) in ("NUM", "PROPN")
        if span and (has_subject or is_order) and not in_date:
            return span, rest
    return None


def _opens_phrase(s: Sentence, node: int) -> bool:
    return s.upos[node] in ("ADP", "SCONJ") or s.language.mobility(s.lower[node]) == 0 < len(
        s.language.time_markers
    )


def send_back(s: Sentence) -> Iterator[Edit]:
    opener = _opener(s)
    if opener is None:
        return
    span, rest = opener
    subject = s.child(s.root, "nsubj")
    inverts = subject is not None and s.has_verb([rest]) and rest < subject <= rest + 3
    if inverts or s.language.mobility(s.lower[0]) < _ARGUMENT:
        return
    is_clause, is_marked = s.has_verb(span), _opens_phrase(s, 0) or s.pos(0) in ("ADV", "PART")
    end = _end_of_first_clause(s, rest)
    if (
        is_marked
        and s.cut(rest, end) == range(rest, end)
        and (end == s.limit or not s.has_verb([end - 1]))
    ):
        body = range(rest, end)
        # At the end, a phrase seems to belong to the last verb.
        verbs = [node for node in body if s.has_verb([node]) and s.roles[node] != "aux"]
        strays = len(verbs) > 1
        penalty = 0.3 + strays * (2.2 if is_timed(s, span) else 0.6)
        penalty += 1.5 * any(node in s.negations for node in body)
        if s.pos(rest) == "PRON" and (is_clause or not is_timed(s, span)):
            penalty += 1.5 * s.has(span, "DET", "PROPN")  # the pronoun would come before its noun
        apart = s.comma(strays or s.has_comma(body) or (is_clause and not is_timed(s, span)))
        yield s.edit(
            "move-back", penalty, 0, end, body, apart, span, s.comma(is_clause or s.has_comma(span))
        )
    named = subject_span(s)
    if named and named.start == rest and subject is not None and s.upos[subject] != "PRON":
        penalty = (1.3 if is_marked else 0.4) + 1.5 * s.has_verb(named) + 0.1 * len(named)
        yield s.edit("move-inside", penalty, 0, named.stop, named, s.comma(), span, s.comma())


def _end_of_first_clause(s: Sentence, start: int) -> int:
    """Before a clause that is joined on, or set off by a comma."""
    ends, is_list = [s.limit], len(s.dependents(s.root, "conj")) > 1
    for node in s.dependents(s.root, "parataxis", "advcl", *["conj"] * (not is_list)):
        span = s.span(node)
        is_clause = s.has_verb([node, *s.dependents(node, "cop")])
        if span and span.start > max(start, s.root) and is_clause:
            after_comma = s.word(span.start - 1) == ","
            ends += [span.start - after_comma] * (after_comma or s.pos(span.start) == "CCONJ")
    commas = s.commas(range(start, s.limit))
    if (
        commas
        and s.pos(commas[0] + 1) in ("CCONJ", "SCONJ")
        and s.has_verb(range(start, commas[0]))
    ):
        ends += commas[:1] * (
            s.has_verb(range(commas[0], s.limit)) or s.pos(commas[0] + 2) == "ADP"
        )
    return min(ends)
