"""The native core. Private.

Arrays are C-contiguous and never converted. A matrix of activations has `padded(width)` columns,
and its padding must be zeros. The headers under csrc/ state each operator's contract.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pytreerae.arrays import Array, Floats, Ints, Longs

_Written = tuple[list[int], float, float]

def padded(width: int) -> int: ...
def supported_isas() -> list[str]: ...
def active_isa() -> str: ...
def active_features() -> list[str]: ...
def bfloat16_is_fast() -> bool: ...
def thread_count() -> int: ...
def set_thread_count(count: int) -> None: ...
def parallel_seconds() -> float: ...

class Linear:
    @property
    def count(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    @property
    def inputs(self) -> int: ...
    @property
    def precision(self) -> Literal["float32", "bfloat16", "int8"]: ...

class Int8Weights(Linear):
    def __init__(self, values: Array, scales: Floats, outputs: int, inputs: int) -> None: ...

class Bfloat16Weights(Linear):
    def __init__(self, values: Array, outputs: int, inputs: int) -> None: ...

class Transforms(Linear):
    def __init__(self, places: Ints, factors: Floats, outputs: int, /) -> None: ...

class Corrected(Linear):
    def __init__(self, base: Transforms, up: Weights, down: Weights, /) -> None: ...
    @property
    def rank(self) -> int: ...

class Weights(Linear):
    def __init__(self, values: Floats, *, scale: float = 1, room: int = ...) -> None: ...
    def round_products(self, rounds: bool) -> None:
        """Whether products round their factors to bfloat16. No product may run meanwhile."""

class LookupTable:
    def __init__(self, values: Floats, *, unit_rows: bool = False) -> None: ...
    @property
    def count(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def unit_rows(self) -> bool: ...

class Gradients:
    def track(self, parameter: Weights | LookupTable) -> None:
        """Only the gradients of tracked parameters are recorded."""
    def add_rows(self, table: LookupTable, ids: Ints, deltas: Floats) -> None: ...
    def read(self, parameter: Weights | LookupTable) -> Floats: ...
    def add_products(
        self, weights: Weights, counts: Ints, inputs: Floats, deltas: Floats
    ) -> None: ...

class Optimiser:
    @property
    def gradients(self) -> Gradients: ...
    def add(
        self,
        parameter: Weights | LookupTable,
        *,
        rate: float,
        epsilon: float = 1e-8,
        decay: float = 1,
    ) -> None:
        """Each parameter is added once. A rate of zero freezes it: it is not tracked."""
    def update(
        self, meanwhile: Callable[[], object] | None = None, rate_scale: float = 1
    ) -> None: ...
    def save(self, parameter: Weights | LookupTable) -> tuple[Floats, Floats]:
        """Copies of its values and its sums of squares. A frozen parameter's sums are empty."""
    def restore(
        self, parameter: Weights | LookupTable, values: Floats, squares: Floats
    ) -> None: ...
    def store(self) -> None:
        """Writes every trained matrix back to its array."""

class ShardedOptimiser:
    """See csrc/optimiser/sharded.h. A `room` gives an array of so many bytes to write into."""

    def __init__(self, gradients: Gradients, rank: int, ranks: int, /) -> None: ...
    def add(
        self,
        parameter: Weights | LookupTable,
        values: Floats,
        squares: Floats,
        rate: float,
        epsilon: float,
        decay: float,
        /,
    ) -> None: ...
    def pack_gradients(
        self,
        first: int,
        last: int,
        halved: bool,
        room: Callable[[int], Array],
        meanwhile: Callable[[], object] | None,
        /,
    ) -> list[Array]: ...
    def update(self, messages: list[Array], halved: bool, rate_scale: float, /) -> Array: ...
    def pack_values(self, keys: Array, halved: bool, room: Callable[[int], Array], /) -> Array: ...
    def unpack_values(self, messages: list[Array], halved: bool, /) -> None: ...
    def store(self) -> None: ...

def clear(y: Floats, /) -> None: ...
def look_up(table: LookupTable, ids: Ints, out: Floats, *, accumulate: bool = False) -> None: ...
def read_rows(table: Array, ids: Ints, out: Floats, /) -> None: ...
def affine(
    weights: Linear,
    bias: LookupTable | None,
    x: Floats,
    y: Floats,
    *,
    accumulate: bool = False,
    tanh: bool = False,
) -> None: ...
def affine_backward(
    weights: Linear,
    bias: LookupTable | None,
    x: Floats,
    dy: Floats,
    dx: Floats | None,
    gradients: Gradients | None,
    *,
    activated: Floats | None = None,
    accumulate: bool = False,
) -> None: ...
def squared_distance(
    y: Floats, x: Floats, width: int, weights: Floats, dy: Floats, dx: Floats | None
) -> float: ...
def bit_cross_entropy(
    logits: Floats, bits: Floats, width: int, weights: Floats, dlogits: Floats
) -> float: ...
def sampled_softmax(
    y: Floats,
    x: Floats,
    width: int,
    weights: Floats,
    dy: Floats,
    dx: Floats | None,
    *,
    ids: Ints,
    negative_ids: Ints,
    negatives: Floats,
    dnegatives: Floats | None,
    sharpness: float,
) -> float: ...
def top_k(queries: Floats, table: Floats, biases: Floats | None, k: int) -> tuple[Ints, Floats]: ...
def keep_nearest(queries: Array, table: Array, first_row: int, rows: Array, scores: Floats) -> int:
    """Updates each query's heap of best rows. Returns the table's first damaged row, or -1."""

def near_pairs(firsts: Array, seconds: Array | None, threshold: float) -> tuple[Ints, Ints, Floats]:
    """Places and cosines, in order. With no `seconds`, the pairs are among `firsts`."""

class WordIndex:
    def __init__(self, table: Array, priors: Floats, /) -> None: ...
    def nearest(self, queries: Floats, /) -> Ints:
        """Each query's short list, filled up with -1."""

class Autoencoder:
    def __init__(self, words: WordIndex, *members: Linear | Array | float | None) -> None:
        """As `make_autoencoder` in bindings/refinement.cpp takes them."""
    def refine(
        self,
        vectors: Floats,
        trees: Ints | None,
        starts: Ints | None,
        steps: int,
        any_scale: bool,
        shortcuts: bool,
        /,
    ) -> list[tuple[Ints, float, float]]: ...

def pursue(
    vectors: Floats, table: Floats, rounds: int, new_rows: int, most_rows: int, least: float, /
) -> tuple[Ints, Floats]: ...
def write(*arguments: Weights | LookupTable | Floats | Ints | float) -> list[list[_Written]]:
    """The members of Writer; bags, starts, words, columns and keys; and the members of Beam."""

def translate(*arguments: object) -> list[tuple[int, list[int], float]]:
    """The members of Translator and of TranslationContexts, and the beam's width."""

def orthonormalise(matrices: Floats) -> None: ...
def whiten(vectors: Floats) -> None: ...

class TextCode:
    def __init__(
        self,
        starts: Ints,
        symbols: Ints,
        ends: Ints,
        targets: Ints,
        backoffs: Ints,
        first_state: int,
        /,
    ) -> None: ...
    def compress(self, points: Ints, starts: Ints, rows: NDArray[np.uint8], /) -> tuple[Ints, Ints]:
        """Fills a row for each line. Gives the points that fitted, and the bytes that they took."""
    def expand(self, rows: NDArray[np.uint8], starts: Ints, points: Ints, /) -> None: ...

class Forest:
    def assign(
        self, heads: Ints, matrices: Ints, siblings: Ints, sibling_matrices: Ints
    ) -> None: ...
    def __len__(self) -> int: ...

def lay_out(
    offsets: Longs,
    corpus_heads: NDArray[np.uint16],
    corpus_relations: NDArray[np.uint16],
    relation_rows: Ints,
    slots: Ints,
    spares: Ints,
    sentences: Longs,
    starts: Ints,
    positions: Longs,
    heads: Ints,
    matrices: Ints,
    siblings: Ints,
    places: Ints,
    weights: Floats,
    roots: Ints,
) -> None: ...
def synthesize(forest: Forest, relations: Linear, h: Floats, messages: Floats) -> None: ...
def synthesize_backward(
    forest: Forest,
    relations: Linear,
    h: Floats,
    seeds: Floats,
    seed_rows: Ints | None,
    da: Floats,
    gradients: Gradients | None,
) -> None: ...
def decompose(
    forest: Forest,
    relations: Linear,
    siblings: Linear,
    bias: LookupTable,
    tops: Floats,
    top_rows: Ints,
    u: Floats,
) -> None: ...
def decompose_backward(
    forest: Forest,
    relations: Linear,
    siblings: Linear,
    bias: LookupTable,
    u: Floats,
    du: Floats,
    messages: Floats,
    sibling_messages: Floats,
    gradients: Gradients,
) -> None: ...
def record_correction(
    forest: Forest, relations: Corrected, *rows_and_gradients: Floats | Gradients
) -> None:
    """u, du, narrow, dnarrow, and the gradients."""

def tanh(y: Floats, width: int, /) -> None: ...
def tanh_backward(dy: Floats, y: Floats, width: int, /) -> None: ...
def add_products(a: Floats, b: Floats, width: int, y: Floats, /) -> None: ...
def normalise(x: Floats, width: int, y: Floats, /) -> None: ...
def normalise_backward(x: Floats, width: int, dy: Floats, dx: Floats, /) -> None: ...
def pool_distances(nodes: Floats, starts: Ints, pairs: Ints, size: int) -> Floats: ...
def add_with_dropout(
    x: Floats, y: Floats, width: int, dropped: int, seed: int, keys: Longs, /
) -> None: ...
def mix(
    starts: Ints,
    sources: Ints,
    weights: Floats | None,
    filters: LookupTable | None,
    taps: Ints | None,
    x: Floats,
    width: int,
    y: Floats,
    /,
) -> None: ...
def mix_backward(
    starts: Ints,
    sources: Ints,
    weights: Floats | None,
    filters: LookupTable | None,
    taps: Ints | None,
    x: Floats,
    width: int,
    dy: Floats,
    dx: Floats,
    dfilters: Floats | None,
    /,
) -> None: ...
def dot_rows(a: Floats, a_rows: Ints, b: Floats, b_rows: Ints, width: int, /) -> Floats: ...
def recur(forest: Forest, weights: Linear, h: Floats, /) -> None: ...
def recur_backward(
    forest: Forest,
    weights: Linear,
    h: Floats,
    dh: Floats,
    messages: Floats,
    gradients: Gradients,
    /,
) -> None: ...
def lstm(forest: Forest, weights: Linear, gates: Floats, c: Floats, h: Floats, /) -> None: ...
def lstm_backward(
    forest: Forest,
    weights: Linear,
    gates: Floats,
    c: Floats,
    h: Floats,
    dh: Floats,
    messages: Floats,
    dc: Floats,
    gradients: Gradients,
    /,
) -> None: ...
def arc_loss(
    dependents: Floats,
    heads: Floats,
    distances: Floats,
    starts: Ints,
    width: int,
    reach: int,
    gold: Ints,
    ddependents: Floats,
    dheads: Floats,
    ddistances: Floats,
    /,
) -> Floats: ...
def best_trees(
    dependents: Floats, heads: Floats, distances: Floats, starts: Ints, width: int, reach: int, /
) -> Ints: ...
def attend(
    queries: Floats,
    keys: Floats,
    values: Floats,
    query_starts: Ints,
    key_starts: Ints,
    width: int,
    scale: float,
    y: Floats,
    /,
) -> None: ...
def attend_backward(
    queries: Floats,
    keys: Floats,
    values: Floats,
    query_starts: Ints,
    key_starts: Ints,
    width: int,
    scale: float,
    dy: Floats,
    dqueries: Floats,
    dkeys: Floats,
    dvalues: Floats,
    /,
) -> None: ...
def class_logits(
    weights: Linear, biases: LookupTable, classes: Ints, x: Floats, y: Floats, /
) -> None: ...
def class_logits_backward(
    weights: Linear,
    biases: LookupTable,
    classes: Ints,
    x: Floats,
    dy: Floats,
    dx: Floats,
    gradients: Gradients,
    /,
) -> None: ...
def log_softmax(logits: Floats, widths: Ints, /) -> None: ...
def softmax_loss(logits: Floats, widths: Ints, targets: Ints, /) -> Floats: ...

# Transformers

ROTATED_BLOCK: int

def attend_heads(
    queries: Floats,
    keys: Floats,
    values: Floats,
    query_starts: Ints,
    key_starts: Ints,
    bias: Floats | None,
    width: int,
    heads: int,
    scale: float,
    causal: bool,
    y: Floats,
    key_rows: Ints | None = None,
) -> None: ...
def attend_heads_backward(
    queries: Floats,
    keys: Floats,
    values: Floats,
    query_starts: Ints,
    key_starts: Ints,
    bias: Floats | None,
    width: int,
    heads: int,
    scale: float,
    causal: bool,
    dy: Floats,
    dqueries: Floats,
    dkeys: Floats,
    dvalues: Floats,
    dbias: Floats | None,
) -> None: ...
def layer_norm(
    gain: LookupTable, bias: LookupTable | None, epsilon: float, centred: bool, x: Floats, y: Floats
) -> None: ...
def layer_norm_backward(
    gain: LookupTable,
    epsilon: float,
    centred: bool,
    x: Floats,
    dy: Floats,
    dx: Floats,
    dgain: Floats,
) -> None: ...
def activate(activation: str, x: Floats, width: int, y: Floats) -> None: ...
def activate_backward(activation: str, x: Floats, width: int, dy: Floats, dx: Floats) -> None: ...
def rotate(x: Floats, width: int) -> None: ...

class EncoderLayer:
    def __init__(
        self,
        attention: Linear,
        output: Linear,
        up: Linear,
        down: Linear,
        biases: Floats,
        attention_norm: Floats,
        final_norm: Floats,
        heads: int,
        activation: str,
        epsilon: float,
    ) -> None: ...

def encode_sentences(
    layers: tuple[EncoderLayer, ...],
    words: Array,
    word_scales: Floats | None,
    positions: Floats,
    norm: Floats,
    relative_bias: Floats | None,
    ids: Ints,
    starts: Ints,
    pooling: str,
    skip: int,
) -> Floats: ...

# From text to trees

_Describe = Callable[[int], tuple[int, int, int]]

def open_gaps(text: str, describe: _Describe, seams: Longs, /) -> Ints: ...
def gap_features(text: str, describe: _Describe, gaps: Ints, /) -> Array: ...
def token_features(text: str, describe: _Describe, tokens: Ints, /) -> Array: ...
def spelling_features(words: list[str], describe: _Describe, /) -> Longs: ...
def mark_tokens(
    text: str, describe: _Describe, seams: Longs, scores: LookupTable, wholes: Ints, /
) -> Array: ...
def cut_words(
    text: str, marks: Array, expansions: dict[int, list[str]], /
) -> tuple[list[str], Ints, Ints, Array, Longs, Longs]: ...

class Lexicon:
    def __init__(
        self, words: list[str], key_of: Callable[[str], str], features: Longs, /
    ) -> None: ...
    def read(
        self, forms: list[str], reading: Callable[[str], tuple[str, str]], describe: _Describe, /
    ) -> tuple[Ints, Ints]: ...

class Lemmatizer:
    def __init__(self, edits: list[tuple[int, str, bool, int, str]], /) -> None: ...
    def lemmas(self, forms: list[str], ids: Ints, tags: Ints, /) -> tuple[Ints, list[str]]: ...

def parse_sentences(
    given: Array,
    trained: LookupTable,
    spelling: LookupTable,
    lstms: tuple[tuple[Linear, LookupTable, Linear], ...],
    outputs: tuple[tuple[Linear, LookupTable], ...],
    words: Ints,
    features: Ints,
    forms: Ints,
    starts: Ints,
    /,
) -> Ints: ...

class WordPieces:
    def __init__(
        self,
        spellings: Ints,
        spelling_starts: Ints,
        pieces: Ints,
        piece_starts: Ints,
        mark: Ints,
        unknown_id: int,
        longest_word: int,
    ) -> None: ...
    def split(self, points: Ints, starts: Ints, /) -> tuple[Ints, Ints]:
        """The ids of one text after another, and how many each has, or -1 if it is unreadable."""
