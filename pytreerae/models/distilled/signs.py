"""The lexical, structure and polarity parts, which store nothing and are not trained.

Each piece has three rows of random signs, L, U and V, and each role has one, R. Token n has the
rarity idf_n, and comes c times in its sentence. g is the word that governs its word.

lexical   = unit(sum of idf_n L(n) / sqrt(c))
structure = unit(sum of U(n) * (sqrt(idf_n idf_g) V(g) + 0.7 idf_n R(n's role)) / sqrt(c))
polarity  = the mean over the tokens of -1 in a negated clause, and else 1

A role is the preposition of the token's phrase, or else the phrase's relation, with a passive read
as its active. Stored vectors fix these rules for ever.
"""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, Mask, climb, hash_of, hashes_of
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.features import INNER, Features, Reader, Types
from pytreerae.nn.tape import Mixture, Tape, Value

_ROLE_WEIGHT = 0.7
_ACTIVE = {"nsubj:pass": "obj", "csubj:pass": "ccomp", "obl:agent": "nsubj"}
_IN_PHRASES = (INNER, "compound", "flat", "amod", "nummod", "det", "fixed", "conj", "appos")
_SALTS = {"L": 1, "U": 2, "V": 3, "R": 4}
_SIGNS_OF_BYTES = 1 - 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1).astype("f4")


def signs(name: str, keys: Array, size: int) -> Floats:
    """For each key, its row of the table L, U, V or R. They are the same on every machine."""
    seeds = keys.astype(np.int64)[:, None] << 16 | _SALTS[name] << 12 | np.arange(-(-size // 32))
    upper_halves = (hashes_of(seeds) >> np.uint64(32)).astype("<u4")
    rows = _SIGNS_OF_BYTES.take(upper_halves.view(np.uint8), axis=0)
    return rows.reshape(len(keys), 32 * seeds.shape[1])[:, :size]


class SignParts:
    """Computes the three parts. Any number of threads may use one at once."""

    def __init__(self, config: DistilledConfig, reader: Reader) -> None:
        self._config = config
        self._idf = reader.pieces.idf
        names = reader.relation_rows
        bases = [name.partition(":")[0] for name in names]
        self._is_in_phrase = np.isin(bases, _IN_PHRASES)
        self._is_beside_head = np.isin(bases, [INNER, "conj", "flat", "appos"])
        self._is_case = np.isin(bases, ["case"])
        self._is_subject = np.isin(bases, ["nsubj"])
        self._is_agent = np.isin(names, ["obl:agent"])
        self._can_negate = ~np.isin(bases, ["discourse", "cc"])
        self._is_silent = np.isin(bases, ["punct"])
        roles = [_ACTIVE.get(name, base) for name, base in zip(names, bases, strict=True)]
        role_keys = np.array([hash_of(role) for role in roles]) + (1 << 32)  # beyond all pieces'
        self._role_signs = signs("R", role_keys, config.structure_size)

    def lexical(self, tape: Tape, features: Features, types: Types) -> Value:
        """A row of unit length for each sentence that has words."""
        weights = self._idf[types.ids][types.of_tokens] / np.sqrt(types.repeats, dtype=np.float32)
        sums = Mixture(features.keys.offsets.astype(np.int32), types.of_tokens, weights)
        rows = tape.input(signs("L", types.keys, self._config.lexical_size))
        return tape.normalise(tape.mix(sums, rows))

    def structure(self, tape: Tape, features: Features, types: Types) -> Value:
        """A row of unit length for each sentence that has words."""
        size = self._config.structure_size
        heads = features.heads
        relations = features.relations
        tokens = np.arange(len(heads))
        is_clause = _has_dependent(heads, self._is_subject[relations])

        # The members of a name or of a list are equals, which one word governs.
        leaders = climb(np.where(self._is_beside_head[relations] & ~is_clause, heads, tokens))
        governors = heads[leaders]
        idf = self._idf[types.ids][types.of_tokens]
        arc_weights = np.sqrt(idf * idf[governors]) * (governors != leaders)

        # The rows of `contexts` are V of each type, R of each type, and R of each relation.
        contexts = np.vstack(
            [signs("V", types.keys, size), signs("R", types.keys, size), self._role_signs]
        )
        roles = 2 * len(types.keys) + relations
        is_marker = self._is_case[relations] & ~self._is_agent[relations[heads]]
        roles[heads[is_marker]] = len(types.keys) + types.of_tokens[is_marker]
        has_own_role = is_clause | _has_dependent(heads, is_marker)
        phrases = climb(np.where(self._is_in_phrase[relations] & ~has_own_role, heads, tokens))

        weights = np.column_stack([arc_weights, _ROLE_WEIGHT * idf])
        weights *= (np.where(self._is_silent[relations], 0.1, 1) / np.sqrt(types.repeats))[:, None]
        terms = Mixture(
            starts=2 * features.keys.offsets.astype(np.int32),
            sources=types.of_tokens.repeat(2),
            weights=weights.ravel(),
            taps=np.column_stack([types.of_tokens[governors], roles[phrases]]).astype("i4").ravel(),
        )
        dependents = tape.input(signs("U", types.keys, size))
        return tape.normalise(tape.mix(terms, dependents, filters=_core.LookupTable(contexts)))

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
