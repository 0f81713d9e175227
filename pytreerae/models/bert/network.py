"""BERT's forward pass, from token ids to a vector for each sentence.

Token i of a sentence starts as

    x_i = norm(words[id_i] + positions[i])

and each layer then does, with a softmax for each head, over the tokens j of the same sentence,

    q, k, v = query(x), key(x), value(x)
    a_i = sum over j of softmax_j(q_i . k_j / sqrt(head size) + relative_bias[j - i]) v_j
    x = attention_norm(x + output(a))
    x = final_norm(x + down(activation(up(x))))

The named maps are affine, and the norms are layer norms. Only MPNet has a relative bias. The
sentence's vector pools the last x.

The precision is that of the products; all else is float32. In eight bits, W x is computed as
(W H / 128) (H x), where H is a Hadamard matrix on each block of 128 columns. That spreads out the
few huge columns that these models have, and leaves about a quarter of the rounding error.

The core runs all of this in one call: csrc/operators/transformer_encoder.cpp.
"""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.packed import Precision as Precision
from pytreerae.nn.packed import open_linear
from pytreerae.nn.transformer import Activation, relative_buckets
from pytreerae.training.settings import Count, Positive, Settings

Pooling = Literal["mean", "cls", "max", "mean_sqrt_len", "weighted_mean", "last"]
Shape = tuple[int, ...]

_Inputs = Annotated[int, Meta(ge=1, le=16_384)]  # the most that a packed matrix takes
_REACH = 128  # from this distance on, the relative bias is the same


@dataclass(frozen=True)
class Architecture(Settings):
    """The sizes of an encoder.

    Attributes:
        vocabulary: How many token ids there are.
        positions: The most tokens in a sentence.
        width: The numbers in a token's state, and in a sentence's vector.
        inner_width: The numbers between `up` and `down`.
        layers: How many there are.
        heads: The heads of attention, which must divide the width.
        activation: What follows `up`.
        epsilon: Added to the variance in each norm.
        buckets: The rows of the relative bias, or 0 for none.

    Raises:
        ValueError: A size is out of range, or the sizes do not fit together.
    """

    vocabulary: Positive
    positions: Positive
    width: _Inputs
    inner_width: _Inputs
    layers: Positive
    heads: Positive
    activation: Activation = "gelu"
    epsilon: Annotated[float, Meta(ge=1e-30, le=1)] = 1e-12
    buckets: Count = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % self.heads:
            raise ValueError(f"{self.heads} heads do not divide a width of {self.width}")
        if self.buckets and not 4 <= self.buckets <= 2 * _REACH:
            raise ValueError(f"buckets must be 0, or from 4 to {2 * _REACH}, not {self.buckets}")


def tensor_shapes(architecture: Architecture) -> dict[str, Shape]:
    """The tensors of a checkpoint, named as in the equations.

    Args:
        architecture: The sizes of the encoder.

    Returns:
        The shape of each. Matrices are (outputs, inputs).
    """
    width = architecture.width
    matrices = dict.fromkeys(["query", "key", "value", "output"], (width, width))
    matrices["up"] = (architecture.inner_width, width)
    matrices["down"] = (width, architecture.inner_width)
    shapes: dict[str, Shape] = {
        "words": (architecture.vocabulary, width),
        "positions": (architecture.positions, width),
        "norm.gain": (width,),
        "norm.bias": (width,),
    }
    if architecture.buckets:
        shapes["relative_bias"] = (architecture.buckets, architecture.heads)
    for layer in range(architecture.layers):
        for name, shape in matrices.items():
            shapes[f"{layer}.{name}.weight"] = shape
            shapes[f"{layer}.{name}.bias"] = shape[:1]
        for name in ("attention_norm", "final_norm"):
            shapes[f"{layer}.{name}.gain"] = (width,)
            shapes[f"{layer}.{name}.bias"] = (width,)
    return shapes


def sliced_shapes(architecture: Architecture) -> dict[str, Shape]:
    """How the matrices of a layer are stored. Stored models fix this rule.

    A slice is some of the heads, or some of the inner columns. It stays in cache from the matrix
    that makes it to the one that reads it, and the slices of one query go to different threads.

    Args:
        architecture: The sizes of the encoder.

    Returns:
        Each stack's (slices, outputs, inputs). A slice of "attention" gives its queries, then its
        keys, then its values.
    """
    width = architecture.width
    head_size = width // architecture.heads
    heads_width = _slice_width(width, step=head_size, least=192)
    inner_width = _slice_width(architecture.inner_width, step=_core.ROTATED_BLOCK, least=384)
    head_slices = width // heads_width
    inner_slices = architecture.inner_width // inner_width
    return {
        "attention": (head_slices, 3 * heads_width, width),
        "output": (head_slices, width, heads_width),
        "up": (inner_slices, inner_width, width),
        "down": (inner_slices, width, inner_width),
    }


def _slice_width(width: int, *, step: int, least: int) -> int:
    """The narrowest equal slices that are whole steps, and at least so wide. Failing that, all."""
    fitting = (size for size in range(step, width, step) if size >= least and width % size == 0)
    return next(fitting, width)


class Bert:
    """An encoder that reads its weights where they lie. Any number of threads may use it.

    Args:
        file: What `packing.convert` made.

    Attributes:
        architecture: Its sizes.
        precision: That of its products.

    Raises:
        KeyError: The file lacks a tensor or a setting.
        ValueError: One has the wrong type or shape.
    """

    def __init__(self, file: ModelFile) -> None:
        self.architecture = Architecture.stored(file.settings["architecture"])
        self.precision: Precision = file.settings["precision"]
        if self.precision not in get_args(Precision):
            raise ValueError(f"the precision {self.precision!r} is unknown")
        sizes = self.architecture

        table_types = (np.float32, np.float16, np.int8)
        self._words = file.tensor("words", table_types, (sizes.vocabulary, sizes.width))
        self._word_scales = None
        if self._words.dtype == np.int8:
            self._word_scales = file.tensor("word_scales", np.float32, (sizes.vocabulary,))
        self._positions = file.tensor("positions", np.float32, (sizes.positions, sizes.width))
        self._norm = file.tensor("norm", np.float32, (2, sizes.width))
        self._relative_bias = self._open_relative_bias(file) if sizes.buckets else None
        self._layers = tuple(self._open_layer(file, layer) for layer in range(sizes.layers))

    def encode(self, ids: Ints, offsets: Array, pooling: Pooling = "mean", skip: int = 0) -> Floats:
        """The vector of each sentence, which depends neither on the others nor on the threads.

        Args:
            ids: The tokens of all the sentences, with the special ones.
            offsets: Sentence s is ids[offsets[s] : offsets[s + 1]].
            pooling: How the tokens' states become one vector, as in sentence-transformers.
            skip: How many tokens at the start of each sentence, such as a prompt's, are left out
                of the pooling. The last token always counts.

        Returns:
            A row for each sentence. They are not normalised.

        Raises:
            ValueError: An id is unknown, or a sentence is empty or has too many tokens.
        """
        return _core.encode_sentences(
            layers=self._layers,
            words=self._words,
            word_scales=self._word_scales,
            positions=self._positions,
            norm=self._norm,
            relative_bias=self._relative_bias,
            ids=np.ascontiguousarray(ids, np.int32),
            starts=np.ascontiguousarray(offsets, np.int32),
            pooling=pooling,
            skip=skip,
        )

    def _open_layer(self, file: ModelFile, layer: int) -> _core.EncoderLayer:
        width = self.architecture.width
        inner_width = self.architecture.inner_width
        weights = {
            name: open_linear(file, f"{layer}.{name}", shape)
            for name, shape in sliced_shapes(self.architecture).items()
        }
        return _core.EncoderLayer(
            **weights,
            biases=file.tensor(f"{layer}.biases", np.float32, (5 * width + inner_width,)),
            attention_norm=file.tensor(f"{layer}.attention_norm", np.float32, (2, width)),
            final_norm=file.tensor(f"{layer}.final_norm", np.float32, (2, width)),
            heads=self.architecture.heads,
            activation=self.architecture.activation,
            epsilon=self.architecture.epsilon,
        )

    def _open_relative_bias(self, file: ModelFile) -> Floats:
        """Padded rows, one for each distance."""
        buckets = self.architecture.buckets
        heads = self.architecture.heads
        table = file.tensor("relative_bias", np.float32, (buckets, heads))
        rows = np.zeros((2 * _REACH + 1, _core.padded(heads)), np.float32)
        rows[:, :heads] = table[relative_buckets(buckets, _REACH, bidirectional=True)]
        return rows
