"""Tiny sentence encoders with random weights, saved as sentence-transformers saves them."""

import functools
import json
import string
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import tokenizers
from reference.transformer import bert_states, pool

from pytreerae.models.bert.network import Architecture, tensor_shapes

WORDS = "the a cat dog bird bites sees runs sleeps big small query passage card bank money".split()
TEXTS = [
    "The cat sees a dog.",
    "a big bird sleeps",
    "Dogs, cats & BIRDS: café ☃ 中文!",
    "money",
    "  the  bank's card  runs ",
]
POSITIONS = 40

# The parts of a layer, in the order of our own: query, key, value, output, up, down, and the norms.
_OUR_PARTS = "query key value output up down attention_norm final_norm".split()
_BERT = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "intermediate.dense output.dense attention.output.LayerNorm output.LayerNorm",
)
_LAYERS = {
    "bert": _BERT,
    "roberta": _BERT,
    "xlm-roberta": _BERT,
    "distilbert": (
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
        "ffn.lin1 ffn.lin2 sa_layer_norm output_layer_norm",
    ),
    "mpnet": (
        "encoder.layer",
        "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
        "intermediate.dense output.dense attention.LayerNorm output.LayerNorm",
    ),
}
FAMILIES = list(_LAYERS)


@functools.cache
def word_piece_definition(*, lowercase=True, strip_accents=None):
    letters = [*string.ascii_letters, *string.digits, "é", "ж", "中", "ß"]
    specials = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*specials, *WORDS, *letters, *string.punctuation, "##ing"]
    pieces += [f"##{letter}" for letter in letters]
    ids = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(
        lowercase=lowercase, strip_accents=strip_accents
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    return _framed(tokenizer, specials, "[CLS]", "[SEP]")


@functools.cache
def unigram_definition():
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = ["▁", *string.ascii_letters, *".,é中", *WORDS, "ing", "at", "ee"]
    pieces = dict.fromkeys([*pieces, *(f"▁{word}" for word in WORDS)])
    scores = np.random.default_rng(0).uniform(-12, -2, len(pieces)).tolist()
    vocabulary = [(special, 0.0) for special in specials] + list(zip(pieces, scores, strict=True))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=3))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
        [tokenizers.pre_tokenizers.WhitespaceSplit(), tokenizers.pre_tokenizers.Metaspace()]
    )
    return _framed(tokenizer, [*specials, "<mask>"], "<s>", "</s>")


@functools.cache
def byte_pair_definition():
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    merges = [("t", "h"), ("th", "e"), ("Ġ", "a"), ("a", "t"), ("Ġ", "Ġ")]
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    pieces = [*specials, *alphabet, *map("".join, merges)]
    ids = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ids, merges))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    return _framed(tokenizer, specials, "<s>", "</s>")


def _framed(tokenizer, specials, first, last):
    tokenizer.add_special_tokens(specials)
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single=f"{first} $A {last}",
        special_tokens=[(token, tokenizer.token_to_id(token)) for token in (first, last)],
    )
    return tokenizer.to_str()


class TinyEncoder(NamedTuple):
    """What was saved, and the plain twin of what runs it."""

    architecture: Architecture
    tensors: dict
    definition: str

    def ids(self, text, limit=POSITIONS):
        tokenizer = tokenizers.Tokenizer.from_str(self.definition)
        tokenizer.enable_truncation(limit)
        return tokenizer.encode(text).ids

    def pooled(self, texts, pooling="mean", *, skip=0, limit=POSITIONS):
        states = (bert_states(self.architecture, self.tensors, self.ids(t, limit)) for t in texts)
        return np.array([pool(rows, pooling, skip) for rows in states])

    def vectors(self, texts, **options):
        pooled = self.pooled(texts, **options)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")


def change_json(path, **changes):
    write_json(path, json.loads(path.read_text(encoding="utf-8")) | changes)


def write_modules(folder, *names, transformer_folder=""):
    paths = [
        f"{number}_{name}" if number else transformer_folder for number, name in enumerate(names)
    ]
    modules = [
        {"name": str(number), "path": path, "type": f"sentence_transformers.models.{name}"}
        for number, (name, path) in enumerate(zip(names, paths, strict=True))
    ]
    write_json(folder / "modules.json", modules)


def save_encoder(folder, family="bert", seed=0):
    """With mean pooling and normalising, in the layout of most published models."""
    tiny = save_checkpoint(folder, family, seed)
    write_modules(folder, "Transformer", "Pooling", "Normalize")
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": POSITIONS})
    pooling = {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": True}
    write_json(folder / "1_Pooling/config.json", pooling)
    return tiny


def save_checkpoint(folder, family="bert", seed=0):
    """Only what transformers saves."""
    definitions = {"roberta": byte_pair_definition, "xlm-roberta": unigram_definition}
    definition = definitions.get(family, word_piece_definition)()
    architecture = Architecture(
        vocabulary=tokenizers.Tokenizer.from_str(definition).get_vocab_size(),
        positions=POSITIONS,
        width=32,
        inner_width=48,
        layers=2,
        heads=4,
        buckets=32 if family == "mpnet" else 0,
    )
    random = np.random.default_rng(seed)
    tensors = {
        name: random.normal(name.endswith("gain"), 0.2, shape).astype(np.float32)
        for name, shape in tensor_shapes(architecture).items()
    }
    stored = _as_stored(family, tensors, random)
    write_json(folder / "config.json", _config(family, architecture, stored))
    safetensors.numpy.save_file(stored, folder / "model.safetensors", {"format": "pt"})
    (folder / "tokenizer.json").write_text(definition, encoding="utf-8")
    tokenizer_config = {"tokenizer_class": "PreTrainedTokenizerFast"}
    tokenizer_config["pad_token"] = "<pad>" if family in definitions else "[PAD]"
    tokenizer_config["sep_token"] = "</s>" if family in definitions else "[SEP]"
    write_json(folder / "tokenizer_config.json", tokenizer_config)
    return TinyEncoder(architecture, tensors, definition)


def _as_stored(family, tensors, random):
    positions = tensors["positions"]
    stored = {
        "embeddings.word_embeddings.weight": tensors["words"],
        "embeddings.LayerNorm.weight": tensors["norm.gain"],
        "embeddings.LayerNorm.bias": tensors["norm.bias"],
    }
    if family == "mpnet":
        stored["encoder.relative_attention_bias.weight"] = tensors["relative_bias"]
    elif family != "distilbert":
        types = random.normal(0, 0.2, (2, 32)).astype(np.float32)
        stored["embeddings.token_type_embeddings.weight"] = types
        positions = positions - types[0]
    if family not in ("bert", "distilbert"):  # these count from after the padding's id
        positions = np.concatenate([np.ones((2, 32), np.float32), positions])
    stored["embeddings.position_embeddings.weight"] = positions

    prefix, parts = _LAYERS[family]
    their_parts = dict(zip(_OUR_PARTS, parts.split(), strict=True))
    for name, tensor in tensors.items():
        if name[0].isdigit():
            layer, part, role = name.replace("gain", "weight").split(".")
            stored[f"{prefix}.{layer}.{their_parts[part]}.{role}"] = tensor
    return stored


def _config(family, architecture, stored):
    config = {
        "model_type": family,
        "vocab_size": architecture.vocabulary,
        "max_position_embeddings": len(stored["embeddings.position_embeddings.weight"]),
        "pad_token_id": 1,
    }
    names = "hidden_size intermediate_size num_hidden_layers num_attention_heads"
    if family == "distilbert":
        names = "dim hidden_dim n_layers n_heads"
    sizes = (architecture.width, architecture.inner_width, architecture.layers, architecture.heads)
    return config | dict(zip(names.split(), sizes, strict=True))
