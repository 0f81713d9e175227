"""The equations of the dense part, which is trained to land on the teacher's vector.

Token n is a word piece with the row e_n, the relation r to its head h, and the children c. `unit`
scales to length one, and * multiplies number by number.

p_n   = exp(A(piece) + A_repeats(how often the sentence has it))
bag   = unit(sum of p_n e_n)
v_n   = V e_n
s_n   = GELU(W_self v_n + S_relation(r) + S_place(n) + W_bag bag
             + W_head (F_head(r) * v_h)
             + W_children (sum over c of F_child(c's relation) * v_c)
             + W_near (sum over d in -2, -1, 1, 2 of F_near(d) * v_(n+d)))
a_n   = p_n exp(W_weight s_n)
sum   = unit(sum of a_n (e_n + W_state s_n))
dense = unit(sum + W_out GELU(W_in sum))

The state composes a word with its dependents through their relations, as the paper does, but in one
step for all the words at once.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, offsets_of
from pytreerae.models.distilled.features import Features, Types
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.transformer import activate

MOST_REPEATS = 8
PLACES = 10  # the first token, the second, the next two, the next four, and so on
NEAR = np.array([-2, -1, 1, 2], np.int32)


class Weights(Protocol):
    """`Parameters` while it trains, and the stored int8 weights afterwards."""

    @property
    def tables(self) -> Mapping[str, _core.LookupTable]:
        """The small tables, by name."""

    def embed(self, tape: Tape, name: str, ids: Array) -> Value:
        """Some rows of a table."""

    def linear(self, tape: Tape, name: str, x: Value, into: Value | None = None) -> Value:
        """The product with a matrix, and its bias if it has one."""


class Batch(NamedTuple):
    """All that the equations read of some sentences, and that needs no weights."""

    types: Types
    starts: Ints  # of each sentence's tokens
    owners: Array  # the sentence of each token
    relations: Ints
    places: Array
    # Each of these has a row for each token, and its terms are types.
    head: Mixture
    children: Mixture
    near: Mixture


def batch_of(features: Features, types: Types) -> Batch:
    """Finds each token's neighbours, in the tree and in the line."""
    keys = features.keys
    owners = keys.owners
    positions = keys.positions
    heads = features.heads
    has_head = features.steps != 0

    head = Mixture.picking(types.of_tokens[heads])
    head.weights = has_head.astype(np.float32)
    head.taps = features.relations

    by_head = np.argsort(heads, kind="stable")
    children = Mixture(
        starts=offsets_of(np.bincount(heads, minlength=len(heads))).astype(np.int32),
        sources=types.of_tokens[by_head],
        weights=head.weights[by_head],
        taps=features.relations[by_head],
    )

    near_positions = positions[:, None] + NEAR
    is_inside = (near_positions >= 0) & (near_positions < keys.lengths[owners, None])
    near = Mixture(
        starts=np.arange(0, is_inside.size + 1, len(NEAR), dtype=np.int32),
        sources=types.of_tokens.take(np.arange(len(heads))[:, None] + NEAR, mode="clip").ravel(),
        weights=is_inside.astype(np.float32).ravel(),
        taps=np.tile(np.arange(len(NEAR), dtype=np.int32), len(heads)),
    )
    _, bit_lengths = np.frexp(positions)
    return Batch(
        types=types,
        starts=keys.offsets.astype(np.int32),
        owners=owners,
        relations=features.relations,
        places=np.minimum(bit_lengths, PLACES - 1),
        head=head,
        children=children,
        near=near,
    )


def dense_part(tape: Tape, weights: Weights, batch: Batch) -> Value:
    """A row of unit length for each sentence that has words."""
    types = batch.types
    of_types = Mixture(batch.starts, types.of_tokens)
    of_tokens = Mixture.summing(batch.starts)

    e = weights.embed(tape, "E", types.ids)
    log_p = tape.pick(weights.embed(tape, "A", types.ids), types.of_tokens)
    tape.embed(weights.tables["A_repeats"], np.minimum(types.repeats, MOST_REPEATS) - 1, into=log_p)
    bag = tape.normalise(tape.pool(of_types, e, log_p))

    states = _states(tape, weights, batch, e, bag)
    log_a = tape.add(log_p, into=weights.linear(tape, "W_weight", states))
    total = tape.pool(of_types, e, log_a)
    weights.linear(tape, "W_state", tape.pool(of_tokens, states, log_a), into=total)
    total = tape.normalise(total)

    hidden = activate(tape, weights.linear(tape, "W_in", total), "gelu")
    return tape.normalise(tape.add(total, into=weights.linear(tape, "W_out", hidden)))


def _states(tape: Tape, weights: Weights, batch: Batch, e: Value, bag: Value) -> Value:
    """s, for each token."""
    tables = weights.tables
    v = weights.linear(tape, "V", e)
    x = tape.embed(tables["S_relation"], batch.relations)
    tape.embed(tables["S_place"], batch.places, into=x)
    tape.mix(Mixture.picking(batch.types.of_tokens), weights.linear(tape, "W_self", v), into=x)
    tape.mix(Mixture.picking(batch.owners), weights.linear(tape, "W_bag", bag), into=x)
    weights.linear(tape, "W_head", tape.mix(batch.head, v, filters=tables["F_head"]), into=x)
    children = tape.mix(batch.children, v, filters=tables["F_child"])
    weights.linear(tape, "W_children", children, into=x)
    weights.linear(tape, "W_near", tape.mix(batch.near, v, filters=tables["F_near"]), into=x)
    return activate(tape, x, "gelu")
