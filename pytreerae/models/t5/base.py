"""The pretrained T5 that an adapter builds on: fetched, converted once, and mapped.

Each matrix W is stored as W H / 128, and multiplies H x, where H mixes blocks of 128 numbers by a
Hadamard matrix. That spreads out the few huge numbers in T5's rows, which int8 could not hold.
"""

from __future__ import annotations

import hashlib
import json

import msgspec
import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats
from pytreerae.formats.checkpoint_tensors import StoredTensor, find_tensors
from pytreerae.formats.conversions import open_converted
from pytreerae.formats.hub import Repository
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.lazy import cached_property
from pytreerae.models.t5.architecture import Architecture, Shape
from pytreerae.models.t5.spelling import Spelling
from pytreerae.nn.packed import Precision, open_linear, put_linear, read_matrices

KIND = "t5"
HEAD = "head"  # the matrix from the decoder's last rows to the logits
_ROWS_AT_ONCE = 2048


class Base:
    """A converted T5. Any number of threads may read one at once.

    Args:
        file: What `import_base` made.

    Attributes:
        architecture: Its sizes.
        checksum: Of the weights and the vocabulary as they were published.
        precision: That of its products.
        words: The row of each token.
        tables: The gains of the norms, and the biases by distance.

    Raises:
        KeyError: If a tensor is missing.
        ValueError: If one does not fit the architecture.
    """

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self.architecture = msgspec.convert(file.settings["architecture"], Architecture)
        self.checksum: str = file.settings["checksum"]
        self.precision: Precision = file.settings["precision"]
        words_shape = (self.architecture.vocab_size, self.architecture.d_model)
        self.words = file.tensor("words", np.float16, words_shape)
        self.tables = {
            name: file.tensor(name, np.float32, (1, *shape)[-2:])
            for name, (_, shape) in self.architecture.tables().items()
        }
        self.shapes = {name: shape for name, (_, shape) in self.architecture.matrices().items()}
        self.shapes[HEAD] = words_shape

    @classmethod
    def open(cls, name: PathLike, precision: Precision = "int8") -> Base:
        """Maps the cached conversion of a T5, and first makes it if there is none.

        Args:
            name: A hub name or a folder.
            precision: That of the products.

        Returns:
            The model.

        Raises:
            InputError: If it cannot be found, downloaded or converted.
        """
        return open_converted(
            name, f"t5-{precision}", lambda repository: import_base(repository, precision), cls
        )

    @cached_property
    def spelling(self) -> Spelling:
        """Its tokenizer."""
        return Spelling(self._file.tensors["tokenizer"].tobytes().decode())

    def linear(self, name: str) -> _core.Linear:
        """One of the matrices of `shapes`, as it is mapped."""
        return open_linear(self._file, name, self.shapes[name])

    def matrix(self, name: str) -> Floats:
        """The floats that it stands for."""
        return read_matrices(self._file, name, self.shapes[name])


def import_base(repository: Repository, precision: Precision) -> ModelFile:
    """Converts a T5. What we cannot run is refused before its weights are fetched.

    Args:
        repository: The model's files.
        precision: That of the products.

    Returns:
        The file that `Base` reads.

    Raises:
        InputError: If a file is missing or damaged, or the model is not a T5 of the first kind.
    """
    architecture = _read_architecture(repository)
    definition, spelling = _read_tokenizer(repository, architecture)
    tensors = find_tensors(repository)
    checksum = hashlib.sha256(json.dumps(spelling.tokens).encode())

    def stored(name: str, shape: Shape) -> StoredTensor:
        if name not in tensors or tensors[name].shape != shape:
            raise repository.refusal(f"its weights have no {name} of the shape {shape}")
        return tensors[name]

    def read(tensor: StoredTensor, rows: slice = slice(None)) -> Floats:
        values = tensor[rows]
        checksum.update(values.astype("<f4", copy=False).data)
        return values

    file = ModelFile(KIND, {"architecture": msgspec.to_builtins(architecture)})
    file.tensors["tokenizer"] = np.frombuffer(definition.encode(), np.uint8)
    for name, (source, shape) in architecture.tables().items():
        file.tensors[name] = np.atleast_2d(read(stored(source, shape)))
    for name, (source, shape) in architecture.matrices().items():
        put_linear(file, name, _for_rotated_inputs(read(stored(source, shape))), precision)

    words = stored("shared.weight", (architecture.vocab_size, architecture.d_model))
    file.tensors["words"] = np.empty(words.shape, np.float16)
    head = np.empty(words.shape, np.float32)
    for start in range(0, len(words), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values = read(words, rows)
        file.tensors["words"][rows] = values
        head[rows] = _for_rotated_inputs(values) * architecture.d_model**-0.5
    put_linear(file, HEAD, head, precision)
    file.settings |= {"precision": precision, "checksum": checksum.hexdigest()}
    return file


def _read_architecture(repository: Repository) -> Architecture:
    architecture = repository.read_json("config.json", Architecture)
    if architecture.model_type != "t5":
        raise repository.refusal("it is no T5; a writer needs one, such as google-t5/t5-small")
    if architecture.feed_forward_proj != "relu" or not architecture.tie_word_embeddings:
        raise repository.refusal(
            "pytreerae runs T5 as it was first published, such as google-t5/t5-small, "
            "and not the gated layers of version 1.1 or Flan"
        )
    if architecture.relative_attention_max_distance < architecture.relative_attention_num_buckets:
        raise repository.refusal("it has more buckets of distances than distances")
    return architecture


def _read_tokenizer(repository: Repository, architecture: Architecture) -> tuple[str, Spelling]:
    content = repository.read_bytes("tokenizer.json")
    try:
        definition = content.decode("utf-8-sig")
        spelling = Spelling(definition)
    except ValueError as error:
        raise repository.damage("tokenizer.json", str(error)) from None
    if len(spelling.tokens) > architecture.vocab_size:
        raise repository.refusal("its tokenizer has more tokens than its weights")
    return definition, spelling


def _for_rotated_inputs(matrix: Floats) -> Floats:
    outputs, inputs = matrix.shape
    rows = np.zeros((outputs, _core.padded(inputs)), np.float32)
    rows[:, :inputs] = matrix
    _core.rotate(rows, inputs)
    return rows[:, :inputs] / np.float32(_core.ROTATED_BLOCK)
