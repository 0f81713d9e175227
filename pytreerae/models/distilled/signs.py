"""The lexical, structure and polarity parts, which store nothing and are not trained.

Each piece has a row L of random signs, each stem has two, U and V, and each role has one, R. Token
n has the rarity idf_n, and comes c times in its sentence. g is the word that governs its word.

lexical   = unit(sum of idf_n L(n) / sqrt(c))
structure = unit(sum of U(n) * (sqrt(idf_n idf_g) V(g) + idf_n w R(n's role)) / sqrt(c))
polarity  = the mean over the tokens of -1 in a negated clause, and else 1

A role is the preposition of the token's phrase, or else the phrase's relation, with a passive read
as its active. An object has the subject's R with w = -1, and "from" that of "to", so that a swap
counts against a likeness. Lesser roles have w = 0.3. Stored vectors fix these rules for ever.
"""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, Mask, climb, hash_of, hashes_of, sorted_set
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.features import INNER, Features, Reader, Types
from pytreerae.nn.tape import Mixture, Tape, Value

# Each of the main roles: whose signs it has, and its w.
_MAIN_RELATIONS = {
    "nsubj": ("nsubj", 1.0),
    "obl:agent": ("nsubj", 1.0),
    "obj": ("nsubj", -1.0),
    "nsubj:pass": ("nsubj", -1.0),
    "iobj": ("iobj", 1.0),
}
_MAIN_PREPOSITIONS = {"to": ("to", 1.0), "from": ("to", -1.0), "than": ("than", 1.0)}
_LESSER_ROLE = 0.3
_PUNCTUATION = 0.1  # its weight in the structure
_IN_PHRASES = (INNER, "compound", "flat", "amod", "nummod", "det", "fixed", "conj", "appos")
_SALTS = {"L": 1, "U": 2, "V": 3, "R": 4}
_SIGNS_OF_BYTES = 1 - 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1).astype("f4")


def signs(name: str, keys: Array, size: int) -> Floats:
    """For each key, its row of the table L, U, V or R. They are the same on every machine."""
    seeds = keys.astype(np.int64)[:, None] << 16 | _SALTS[name] << 12 | np.arange(-(-size // 32))
    upper_halves = (hashes_of(seeds) >> np.uint64(32)).astype("<u4")
    rows = _SIGNS_OF_BYTES.take(upper_halves.view(np.uint8), axis=0)
    return np.asarray(rows.reshape(len(keys), 32 * seeds.shape[1])[:, :size])


class SignParts:
    """Computes the three parts. Any number of threads may use one at once."""

    def __init__(self, config: DistilledConfig, reader: Reader) -> None:
        self._config = config
        self._pieces = reader.pieces
        names = reader.relation_rows
        bases = [name.partition(":")[0] for name in names]

        def is_among(*relations: str) -> Mask:
            return np.array([base in relations for base in bases])

        self._is_in_phrase = is_among(*_IN_PHRASES)
        self._is_beside_head = is_among(INNER, "conj", "flat", "appos")
        self._is_case = is_among("case")
        self._is_subject = is_among("nsubj")
        self._is_agent = np.array([name == "obl:agent" for name in names])
        self._can_negate = ~is_among("discourse", "cc")
        self._loudness = np.where(is_among("punct"), _PUNCTUATION, 1).astype(np.float32)

        # A role is a piece that serves as a preposition, or beyond the pieces, a relation.
        self._role_keys = np.arange(len(self._pieces) + len(names))
        self._role_weights = np.full(len(self._role_keys), _LESSER_ROLE, np.float32)
        for role, (name, base) in enumerate(zip(names, bases, strict=True), len(self._pieces)):
            owner, self._role_weights[role] = _MAIN_RELATIONS.get(name, (base, _LESSER_ROLE))
            self._role_keys[role] = hash_of(owner) + (1 << 32)
        for word, (owner, weight) in _MAIN_PREPOSITIONS.items():
            ids = self._pieces.of_texts([word, owner]).ids
            if len(ids) == 2 and ids.all():
                self._role_keys[ids[0]] = ids[1]
                self._role_weights[ids[0]] = weight

    def lexical(self, tape: Tape, features: Features, types: Types) -> Value:
        """A row of unit length for each sentence that has words."""
        idf = self._pieces.idf[types.ids][types.of_tokens]
        roots: Floats = np.sqrt(types.repeats).astype(np.float32)
        weights = idf / roots
        sums = Mixture(features.keys.offsets.astype(np.int32), types.of_tokens, weights)
        rows = tape.input(signs("L", types.keys, self._config.lexical_size))
        return tape.normalise(tape.mix(sums, rows))

    def structure(self, tape: Tape, features: Features, types: Types) -> Value:
        """A row of unit length for each sentence that has words."""
        size = self._config.structure_size
        pieces = self._pieces
        governors, has_governor, roles = self._arcs(features, types)
        idf = pieces.stem_idf[types.ids][types.of_tokens]
        weights = np.empty((len(idf), 2), np.float32)
        weights[:, 0] = np.sqrt(idf * idf[governors]) * has_governor
        weights[:, 1] = idf * self._role_weights[roles]
        weights *= (self._loudness[features.relations] / np.sqrt(types.repeats))[:, None]

        stems = np.where(types.keys == types.ids, pieces.stems[types.ids], types.keys)
        used_roles = sorted_set(roles)
        contexts = [signs("V", stems, size), signs("R", self._role_keys[used_roles], size)]
        taps = np.empty((len(idf), 2), np.int32)
        taps[:, 0] = types.of_tokens[governors]
        taps[:, 1] = len(stems) + used_roles.searchsorted(roles)
        terms = Mixture(
            starts=2 * features.keys.offsets.astype(np.int32),
            sources=types.of_tokens.repeat(2),
            weights=weights.ravel(),
            taps=taps.ravel(),
        )
        filters = _core.LookupTable(np.concatenate(contexts))
        return tape.normalise(tape.mix(terms, tape.input(signs("U", stems, size)), filters=filters))

    def _arcs(self, features: Features, types: Types) -> tuple[Longs, Mask, Array]:
        """For each token: its governor, whether it has one, and its role."""
        heads = features.heads
        relations = features.relations
        tokens = np.arange(len(heads))
        is_clause = _has_dependent(heads, self._is_subject[relations])

        # The members of a name or of a list are equals, which one word governs.
        leaders = climb(np.where(self._is_beside_head[relations] & ~is_clause, heads, tokens))
        governors = heads[leaders]

        roles = len(self._pieces) + relations
        is_preposition = self._is_case[relations] & ~self._is_agent[relations[heads]]
        governed, firsts = np.unique(heads[is_preposition], return_index=True)
        roles[governed] = types.ids[types.of_tokens[is_preposition][firsts]]
        shares_role = self._is_in_phrase[relations] & ~is_clause
        shares_role[governed] = False
        return governors, governors != leaders, roles[climb(np.where(shares_role, heads, tokens))]

    def polarity(self, features: Features) -> Array:
        """A negator covers its clause, which is all below the nearest word that has a subject."""
        lengths = features.keys.lengths
        negates = features.negates & self._can_negate[features.relations]
        if not negates.any():
            return np.ones(len(lengths))
        heads = features.heads
        is_clause = _has_dependent(heads, self._is_subject[features.relations])
        clauses = climb(np.where(is_clause, np.arange(len(heads)), heads))
        is_negated = _has_dependent(clauses, negates)[clauses]
        negated_counts = np.bincount(features.keys.owners, is_negated, len(lengths))
        return np.asarray(1 - 2 * negated_counts / np.maximum(lengths, 1))


def _has_dependent(heads: Longs, is_marked: Mask) -> Mask:
    """Whether each token is the head of a marked one."""
    has_one = np.zeros(len(heads), bool)
    has_one[heads[is_marked]] = True
    return has_one
