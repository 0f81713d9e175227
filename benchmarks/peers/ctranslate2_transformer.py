"""A transformer in CTranslate2 with a translation model's vocabularies, and about its size.

Its weights are random, so it is told how many words to write. Arithmetic takes as long either way.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import ctranslate2
import numpy as np
from ctranslate2 import specs

from pytreerae.models.translation.model import Model

_SPECIAL = ["<s>"]


def save_like(model: Model, folder: Path, words: int | None) -> int:
    """One layer a side, and at most so many target words. Returns its parameters."""
    size, random, sizes = model.config.hidden, np.random.default_rng(0), []

    def drawn(*shape: int) -> np.ndarray:
        sizes.append(np.prod(shape))
        return random.standard_normal(shape, np.float32) / np.float32(shape[-1] ** 0.5)

    def fill(linear: specs.LayerSpec, outputs: int, inputs: int = size) -> None:
        linear.weight, linear.bias = drawn(outputs, inputs), drawn(outputs)

    spec = specs.TransformerSpec.from_config((1, 1), num_heads=4)
    sources, targets = model.source.tokens + _SPECIAL, model.target.tokens[:words] + _SPECIAL
    spec.encoder.embeddings[0].weight = drawn(len(sources), size)
    spec.decoder.embeddings.weight = drawn(len(targets), size)
    fill(spec.decoder.projection, len(targets))
    (first,), (last,) = spec.encoder.layer, spec.decoder.layer
    blocks = {first.self_attention: (3, 1), last.self_attention: (3, 1), last.attention: (1, 2, 1)}
    for block, widths in blocks.items():
        for linear, width in zip(block.linear, widths, strict=True):
            fill(linear, width * size)
    for block in (first.ffn, last.ffn):
        fill(block.linear_0, 2 * size)
        fill(block.linear_1, size, 2 * size)
    for block in (*blocks, first.ffn, last.ffn, spec.encoder, spec.decoder):
        block.layer_norm.gamma, block.layer_norm.beta = np.ones(size, "f"), np.zeros(size, "f")
    spec.register_source_vocabulary(sources)
    spec.register_target_vocabulary(targets)
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))
    return int(sum(sizes))


def greedy(
    folder: Path, sources: list[list[str]], lengths: list[int], batch_size: int
) -> Callable[[], int]:
    """A function that translates them all, and counts the words. No batch has padded targets."""
    translator = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=1)
    groups = defaultdict(list)
    for words, length in zip(sources, lengths, strict=True):
        groups[length].append(words)
    options = {"beam_size": 1, "max_batch_size": batch_size}
    return lambda: sum(
        len(result.hypotheses[0])
        for length, group in groups.items()
        for result in translator.translate_batch(
            group, min_decoding_length=length, max_decoding_length=length, **options
        )
    )
