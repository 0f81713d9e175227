"""A checkpoint of the BERT family as transformers saves it: config.json, and its tensors' names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from pytreerae.formats.checkpoint_tensors import StoredTensor, find_tensors
from pytreerae.formats.hub import Repository, file_within
from pytreerae.models.bert.network import Architecture, tensor_shapes


class _Family(NamedTuple):
    layers: str  # what comes before a layer's number
    parts: Mapping[str, str]  # of a layer, by our names
    skips_padding: bool = False  # whether positions count from after the padding token's id
    has_token_types: bool = True
    buckets: int = 0  # of a relative bias


_BERT_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "final_norm": "output.LayerNorm",
}
_DISTILBERT_PARTS = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "output": "attention.out_lin",
    "attention_norm": "sa_layer_norm",
    "up": "ffn.lin1",
    "down": "ffn.lin2",
    "final_norm": "output_layer_norm",
}
_MPNET_PARTS = _BERT_PARTS | {
    "query": "attention.attn.q",
    "key": "attention.attn.k",
    "value": "attention.attn.v",
    "output": "attention.attn.o",
    "attention_norm": "attention.LayerNorm",
}
_ROBERTA = _Family("encoder.layer", _BERT_PARTS, skips_padding=True)
_FAMILIES = {
    "bert": _Family("encoder.layer", _BERT_PARTS),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
    "distilbert": _Family("transformer.layer", _DISTILBERT_PARTS, has_token_types=False),
    "mpnet": _Family(
        "encoder.layer", _MPNET_PARTS, skips_padding=True, has_token_types=False, buckets=32
    ),
}
_WORDS = "embeddings.word_embeddings.weight"
_TOKEN_TYPES = "embeddings.token_type_embeddings.weight"
_OUTSIDE_LAYERS = {
    "words": _WORDS,
    "positions": "embeddings.position_embeddings.weight",
    "norm.gain": "embeddings.LayerNorm.weight",
    "norm.bias": "embeddings.LayerNorm.bias",
    "relative_bias": "encoder.relative_attention_bias.weight",
}
_ACTIVATIONS: dict[str, Literal["gelu", "gelu_tanh", "relu"]] = {
    "gelu": "gelu",
    "gelu_python": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
}
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
}


class _Config(msgspec.Struct):
    """What we need of config.json, with the defaults of transformers."""

    vocab_size: int = 30522
    hidden_size: int = 768
    intermediate_size: int = 3072
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    max_position_embeddings: int = 512
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    pad_token_id: int | None = 1  # it matters only where positions skip it
    position_embedding_type: str = "absolute"
    is_decoder: bool = False
    auto_map: dict[str, Any] | None = None


class Checkpoint:
    """A transformer that our network can run. Making one reads only its config.json.

    Attributes:
        model_type: The family's name in transformers.
        architecture: The network's sizes.

    Raises:
        InputError: If it is of another architecture, which the message names.
    """

    def __init__(self, repository: Repository, folder: str) -> None:
        self._repository = repository
        self._folder = folder
        file = file_within(folder, "config.json")
        settings = repository.read_json(file, dict[str, Any])
        self.model_type = str(settings.get("model_type", "unnamed"))
        if self.model_type not in _FAMILIES:
            raise repository.refusal(
                f"its architecture is {self.model_type}, which pytreerae does not run; "
                f"it runs {', '.join(_FAMILIES)}"
            )
        self._family = _FAMILIES[self.model_type]
        if self.model_type == "distilbert":
            settings = {_DISTILBERT_SETTINGS.get(key, key): settings[key] for key in settings}
        try:
            config = msgspec.convert(settings, _Config)
        except msgspec.ValidationError as error:
            raise repository.damage(file, str(error)) from None
        self._check_variant(config)
        self._first_position = (config.pad_token_id or 0) + 1 if self._family.skips_padding else 0
        try:
            self.architecture = self._architecture_of(config)
        except ValueError as error:
            raise repository.damage(file, str(error)) from None

    def tensors(self) -> Mapping[str, Any]:
        """The tensors by the names that `convert` asks for, each read when it is asked for.

        Raises:
            InputError: If the weights cannot be had, or do not fit config.json.
        """
        stored = _without_prefix(find_tensors(self._repository, self._folder))
        for layer in range(self.architecture.layers):  # before a wild count is listed in full
            self._checked(stored, self._stored_name(f"{layer}.query.bias"), (None,))
        tensors = {}
        for name, shape in tensor_shapes(self.architecture).items():
            if name == "positions":
                shape = (self._first_position + shape[0], shape[1])
            tensors[name] = self._checked(stored, self._stored_name(name), shape)
        positions = tensors["positions"][self._first_position :]
        if self._family.has_token_types:  # a lone text is all of the first type
            types = self._checked(stored, _TOKEN_TYPES, (None, self.architecture.width))
            positions += types[:1]
        return _ReadOnDemand(tensors | {"positions": positions})

    def _check_variant(self, config: _Config) -> None:
        unsupported = {
            f"has {config.position_embedding_type} positions": (
                config.position_embedding_type != "absolute"
            ),
            f"has the activation {config.hidden_act}": config.hidden_act not in _ACTIVATIONS,
            "is a decoder": config.is_decoder,
            "has code of its own (auto_map)": "AutoModel" in (config.auto_map or {}),
        }
        for trait, holds in unsupported.items():
            if holds:
                cause = f"this {self.model_type} {trait}, which pytreerae does not run"
                raise self._repository.refusal(cause)

    def _architecture_of(self, config: _Config) -> Architecture:
        return Architecture(
            vocabulary=config.vocab_size,
            positions=config.max_position_embeddings - self._first_position,
            width=config.hidden_size,
            inner_width=config.intermediate_size,
            layers=config.num_hidden_layers,
            heads=config.num_attention_heads,
            activation=_ACTIVATIONS[config.hidden_act],
            epsilon=config.layer_norm_eps,
            buckets=self._family.buckets,
        )

    def _stored_name(self, name: str) -> str:
        if name in _OUTSIDE_LAYERS:
            return _OUTSIDE_LAYERS[name]
        layer, part, role = name.split(".")
        suffix = "bias" if role == "bias" else "weight"
        return f"{self._family.layers}.{layer}.{self._family.parts[part]}.{suffix}"

    def _checked(
        self, stored: Mapping[str, StoredTensor], name: str, shape: tuple[int | None, ...]
    ) -> StoredTensor:
        """None in the shape stands for any size but 0."""
        if name not in stored:
            raise self._repository.refusal(f"its weights lack {name}, which config.json calls for")
        actual = stored[name].shape
        fits = len(actual) == len(shape) and all(
            size > 0 and wanted in (None, size) for size, wanted in zip(actual, shape, strict=True)
        )
        if not fits:
            cause = f"its {name} has the shape {actual}, but config.json calls for {shape}"
            raise self._repository.refusal(cause)
        return stored[name]


class _ReadOnDemand(Mapping[str, Any]):
    """The table of words, which may be most of a model, is left for the caller to slice."""

    def __init__(self, tensors: Mapping[str, Any]) -> None:
        self._tensors = tensors

    def __getitem__(self, name: str) -> Any:
        return self._tensors[name] if name == "words" else self._tensors[name][:]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)


def _without_prefix(tensors: Mapping[str, StoredTensor]) -> dict[str, StoredTensor]:
    """A model with a head keeps its encoder under a prefix, and the first BERTs name their norms'
    tensors gamma and beta."""
    prefix = next((name.removesuffix(_WORDS) for name in tensors if name.endswith(_WORDS)), "")
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in tensors.items()
    }
