"""The parser's tokenizer, look-ups and network, a character or a word at a time."""

import itertools

import numpy as np

from pytreerae.arrays import hashes_of
from pytreerae.models.parser.characters import describe
from reference import kernels

NOTHING, TOKEN, WORD = range(3)
MARGIN = 4
MODULUS = 1 << 64
SPACES = " \n\0"
LETTER_WINDOWS = [(-1, 1), (-2, 0), (0, 2), (-2, 1), (-1, 2), (-3, 0), (0, 3), (-2, 2)]
LETTER_WINDOWS += [(-4, 1), (-1, 4)]
CATEGORY_WINDOWS = [(-1, 1), (-2, 2), (-1, 4), (-4, 1), (-3, 3)]


def polynomial(numbers):
    return sum(n * pow(0x9E3779B97F4A7C15, i, MODULUS) for i, n in enumerate(numbers)) % MODULUS


def joined(first, second):
    return (first * 0xD6E8FEB86659FD93 + second) % MODULUS


def signed(number):
    return number - MODULUS * (number >= MODULUS // 2)


class Line:
    """The line of a text that holds a place. Places are those of the whole text."""

    def __init__(self, text, place):
        start = text.rfind("\n", 0, place) + 1
        line = text[start:].partition("\n")[0].replace("\0", " ")
        self.characters = dict(enumerate("\n" * MARGIN + line + "\n" * MARGIN, start - MARGIN))

    def described(self, start, end, part):
        return [describe(ord(self.characters[place]))[part] for place in range(start, end)]

    def letters(self, start, end):
        return polynomial(self.described(start, end, 0))

    def categories(self, start, end):
        return polynomial(self.described(start, end, 1))

    def shape(self, start, end):
        return polynomial(key for key, _ in itertools.groupby(self.described(start, end, 1)))

    def is_space(self, place):
        return self.characters[place] in SPACES

    def stretch(self, place, belongs):
        start = place
        end = place + 1
        if not self.is_space(place):
            while not self.is_space(start - 1) and belongs(start - 1):
                start -= 1
            while not self.is_space(end) and belongs(end):
                end += 1
        return start, end

    def chunk(self, place):
        return self.stretch(place, lambda _: True)

    def run(self, place):
        kind = self.described(place, place + 1, 2)
        return self.stretch(place, lambda other: self.described(other, other + 1, 2) == kind)


def gap_features(text, at):
    line = Line(text, at)
    letters = line.letters
    shape = line.shape
    start, end = line.chunk(at)
    near = line.run(at - 1)[0]
    far = line.run(at)[1]
    nearer = line.run(near - 1)[0]
    farther = line.run(far)[1]
    left = letters(start, at)
    right = letters(at, end)
    both = joined(left, right)
    onward = line.categories(end, end + 2)
    pairs = [
        (letters(near, at), letters(at, far)),
        (letters(nearer, at), letters(at, far)),
        (letters(near, at), letters(at, farther)),
        (letters(near, at), shape(at, farther)),
        (shape(nearer, at), letters(at, far)),
        (shape(start, at), shape(at, end)),
        (shape(start, at), right),
        (left, shape(at, end)),
        (joined(shape(start, at), shape(at, end)), onward),
        (joined(right, min(at - start, 5)), onward),
        (both, onward),
        (both, letters(end, line.chunk(end + 1)[1])),
        (both, letters(line.chunk(start - 2)[0], start)),
    ]
    return [
        *(letters(at + a, at + b) for a, b in LETTER_WINDOWS),
        *(line.categories(at + a, at + b) for a, b in CATEGORY_WINDOWS),
        *(left, right, both),
        *itertools.starmap(joined, pairs),
    ]


def token_features(text, start, end):
    line = Line(text, start)
    letters = line.letters
    shape = line.shape
    first = line.chunk(start - 2)[0]
    last = line.chunk(end + 1)[1]
    around = [
        line.categories(end, end + 2),
        shape(end, last),
        letters(end, last),
        letters(max(last - 2, end), last),
        shape(first, start),
        letters(first, start),
        letters(max(start - 3, first), start),
        joined(letters(first, start), line.categories(end, end + 2)),
        joined(shape(first, start), shape(end, last)),
        joined(letters(first, start), letters(end, last)),
    ]
    selves = letters(start, end), shape(start, end)
    return [selves[0], *around, *itertools.starmap(joined, itertools.product(selves, around))]


def spelling_features(word):
    line = Line(word, 0)
    size = len(word)
    prefixes = [line.letters(0, min(length, size)) for length in (1, 2, 3)]
    suffixes = [line.letters(max(size - length, 0), size) for length in (1, 2, 3, 4, 5)]
    features = [line.shape(0, size), *prefixes, *suffixes]
    salts = hashes_of(np.arange(len(features))).tolist()
    return [signed((a + b) % MODULUS) for a, b in zip(features, salts, strict=True)]


def open_gaps(text, seams):
    gaps = []
    for at in range(1, len(text)):
        if text[at - 1] in SPACES or text[at] in SPACES:
            continue
        line = Line(text, at)
        are_cased = set(line.described(at - 1, at + 1, 1)) <= set(b"Aa")
        if not are_cased or signed(line.letters(at - 2, at + 2)) in seams:
            gaps.append(at)
    return gaps


def mark_tokens(text, seams, scores, wholes):
    before = f"\n{text}"
    marks = [int(before[at] in SPACES and text[at] not in SPACES) for at in range(len(text))]
    multipliers = (hashes_of(np.arange(31)) | np.uint64(1)).tolist()
    for at in open_gaps(text, seams):
        hashes = [a * b % MODULUS for a, b in zip(gap_features(text, at), multipliers, strict=True)]
        marks[at] = sum(scores[number * len(scores) // MODULUS] for number in hashes).argmax()
    for start, end in wholes:
        marks[start:end] = [TOKEN] + [NOTHING] * (end - start - 1)
        marks[end] = NOTHING if text[end] in SPACES else TOKEN
    for at, character in enumerate(text):
        if describe(ord(character))[1] == ord("m") and before[at] not in " \n":
            marks[at] = NOTHING
    return marks


def cut_words(text, marks, expansions):
    """For each line, its tokens: the form, the words, and whether a space follows."""
    lines = [[]]
    for at, character in enumerate(text):
        tokens = lines[-1]
        if character == "\n":
            lines.append([])
        elif not tokens or marks[at] == TOKEN:
            tokens.append([at, [character]])
        elif marks[at] == WORD:
            tokens[-1][1].append(character)
        else:
            tokens[-1][1][-1] += character

    def described(start, pieces):
        written = "".join(pieces).rstrip(SPACES)
        words = [piece.rstrip(SPACES).replace("\0", "") for piece in pieces]
        space_after = text[start + len(written)] in " \n"
        return written.replace("\0", ""), expansions.get(start, words), space_after

    return [list(itertools.starmap(described, tokens)) for tokens in lines[:-1]]


def lemma(edits, tag, form):
    word = form.lower()
    for key in (f"\n{word}", word[-5:], word[-4:], word[-3:], word[-2:], word[-1:], ""):
        if (tag, key) in edits:
            lowers, cut, added = edits[tag, key]
            stem = word if lowers else form
            return stem[: max(0, len(stem) - cut)] + added or form
    return form


def scores(network, forms):
    """Of one sentence's tags and arcs, and what gives those of its relations from its heads."""
    values = {name: array.astype(float) for name, array in network.parameters.values.items()}

    def linear(name, x):
        return x @ values[name][0].T + values.get(f"{name}_bias", 0)

    words, spelling = network.lexicon.read(forms)
    given = network.lexicon.vectors
    trained = values["L"][np.where(words < len(values["L"]), words, 0)]
    vectors = given[np.minimum(words, len(given) - 1)] + trained
    h = vectors
    chain = np.arange(len(forms)) - 1
    for layer in range(1, network.config.layers + 1):
        gates = linear(f"W_{layer}", h)
        if layer == 1:
            gates += linear("W_spelling", values["S"][spelling].sum(axis=1))
        forwards, backwards = np.hsplit(gates, 2)
        links = [kernels.Links(chain, 0 * chain + way, None, None) for way in (0, 1)]
        onward = kernels.lstm(forwards, values[f"H_{layer}"], links[0])
        back = kernels.lstm(backwards[::-1], values[f"H_{layer}"], links[1])[::-1]
        h = np.hstack([onward, back])

    t, d, head, r, s = (np.tanh(linear(name, h)) for name in ("T", "A", "A_head", "B", "B_head"))
    tags = linear("T_fine", t) + linear("T_upos", t)[:, network.inventory.upos.ids]
    arcs = kernels.arc_scores(linear("U", d), head, linear("D", d))

    def relations(heads):
        return linear("R_own", r) + linear("R_head", s[heads]) + linear("R_both", r * s[heads])

    return tags, arcs, relations
