"""A pretrained model's tokenizer: read as transformers reads it, and kept in a model file."""

from __future__ import annotations

import json
import sys
from typing import Any

import msgspec
import numpy as np
import tokenizers

from pytreerae.formats.hub import Repository, file_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.text.subword_tokenizer import SubwordTokenizer, Table
from pytreerae.text.unigram_table import UnigramTable, suits_unigram_table
from pytreerae.text.word_piece_table import WordPieceTable, suits_word_piece_table

# For these, transformers follows tokenizer_config.json where tokenizer.json says otherwise.
_BERT_TOKENIZERS = {"Bert", "DistilBert", "Electra", "MPNet"}
_TABLES: dict[str, type[Table]] = {"unigram": UnigramTable, "word pieces": WordPieceTable}
_Token = str | dict[str, Any] | None


class TokenizerConfig(msgspec.Struct):
    """What we need of tokenizer_config.json, with the defaults of BERT's tokenizer."""

    tokenizer_class: str | None = None
    model_max_length: float | None = None
    truncation_side: str = "right"
    do_lower_case: bool | None = True
    strip_accents: bool | None = None
    tokenize_chinese_chars: bool = True
    unk_token: _Token = "[UNK]"
    cls_token: _Token = "[CLS]"
    sep_token: _Token = "[SEP]"
    pad_token: _Token = "[PAD]"
    mask_token: _Token = "[MASK]"

    @property
    def longest(self) -> int:
        """The most tokens that it allows a text."""
        return int(min(self.model_max_length or sys.maxsize, sys.maxsize))

    @property
    def is_berts(self) -> bool:
        """Whether transformers would build BERT's tokenizer from it, given a WordPiece model."""
        name = self.tokenizer_class or "BertTokenizer"
        return name.removesuffix("Fast").removesuffix("Tokenizer") in _BERT_TOKENIZERS


def read_tokenizer_config(repository: Repository, folder: str = "") -> TokenizerConfig:
    """The settings in a repository's subfolder, or the defaults if it has none."""
    file = file_within(folder, "tokenizer_config.json")
    if not repository.has(file):
        return TokenizerConfig()
    return repository.read_json(file, TokenizerConfig)


def convert_tokenizer(
    repository: Repository, folder: str = "", *, lower_case: bool = False
) -> ModelFile:
    """Reads tokenizer.json, or else BERT's vocab.txt.

    Args:
        repository: The model's files.
        folder: The subfolder that holds the tokenizer.
        lower_case: Whether text is put in lower case first, whatever the tokenizer does.

    Returns:
        A part for a model file, which `open_tokenizer` reads.

    Raises:
        InputError: If there is no tokenizer that we can read, or it is damaged.
    """
    config = read_tokenizer_config(repository, folder)
    if config.truncation_side != "right":
        raise repository.refusal("its tokenizer cuts long texts from the left; pytreerae cannot")
    file = file_within(folder, "tokenizer.json")
    vocabulary_file = file_within(folder, "vocab.txt")
    is_plain_list = config.is_berts and not repository.has(file) and repository.has(vocabulary_file)
    if is_plain_list:
        file = vocabulary_file
    content = repository.read_bytes(file)
    try:
        text = content.decode("utf-8-sig")
        definition = _bert_definition(text, config) if is_plain_list else json.loads(text)
        _follow_settings(definition, config, lower_case)
        part = _stored(definition)
        open_tokenizer(part)
    except Exception as error:  # tokenizers raises nothing narrower
        raise repository.damage(file, f"it is no tokenizer: {error}") from None
    return part


def open_tokenizer(part: ModelFile) -> SubwordTokenizer:
    """The tokenizer that `convert_tokenizer` stored. Raises ValueError if it is damaged."""
    fields = dict(part.settings)
    kind = fields.pop("table")
    fields.update(part.tensors)
    definition = fields.pop("definition").tobytes().decode()
    return SubwordTokenizer(definition, _TABLES[kind](**fields) if kind else None)


def _bert_definition(vocabulary: str, config: TokenizerConfig) -> dict[str, Any]:
    """What transformers makes of a list of word pieces, one to a line."""
    lines = vocabulary.removesuffix("\n").split("\n")
    ids = {line.removesuffix("\r"): number for number, line in enumerate(lines)}
    unknown = _spelling_of(config.unk_token)
    first = _spelling_of(config.cls_token)
    last = _spelling_of(config.sep_token)
    specials = [unknown, first, last, *map(_spelling_of, (config.pad_token, config.mask_token))]

    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token=unknown))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(
        (last, ids[last]), (first, ids[first])
    )
    tokenizer.add_special_tokens([token for token in specials if token in ids])
    definition: dict[str, Any] = json.loads(tokenizer.to_str())
    return definition


def _spelling_of(token: _Token) -> str:
    return str(token["content"] if isinstance(token, dict) else token)


def _follow_settings(definition: dict[str, Any], config: TokenizerConfig, lower_case: bool) -> None:
    definition["padding"] = None
    definition["truncation"] = None
    model = definition["model"]
    if "type" not in model and "merges" not in model:  # the oldest files do not say
        model["type"] = "Unigram" if isinstance(model["vocab"], list) else "WordPiece"
    normalizer = definition.get("normalizer")
    if normalizer and normalizer["type"] == "BertNormalizer" and config.is_berts:
        normalizer["lowercase"] = bool(config.do_lower_case)
        normalizer["strip_accents"] = config.strip_accents
        normalizer["handle_chinese_chars"] = config.tokenize_chinese_chars
    if lower_case and not (normalizer and normalizer.get("lowercase")):
        steps = [{"type": "Lowercase"}, normalizer] if normalizer else [{"type": "Lowercase"}]
        definition["normalizer"] = {"type": "Sequence", "normalizers": steps}


def _stored(definition: dict[str, Any]) -> ModelFile:
    part = ModelFile("tokenizer", {"table": None})
    if suits_unigram_table(definition):
        model = definition["model"]
        _put_table(part, "unigram", UnigramTable.of(model["vocab"], model["unk_id"]))
        definition["model"] = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0]]}
    text = json.dumps(definition, separators=(",", ":"), ensure_ascii=False)
    part.tensors["definition"] = np.frombuffer(text.encode(), np.uint8)
    if suits_word_piece_table(definition):
        _put_table(part, "word pieces", WordPieceTable.of(tokenizers.Tokenizer.from_str(text)))
    return part


def _put_table(part: ModelFile, kind: str, table: Table) -> None:
    part.settings["table"] = kind
    for name, value in table._asdict().items():
        if isinstance(value, np.ndarray):
            part.tensors[name] = value
        else:
            part.settings[name] = value
