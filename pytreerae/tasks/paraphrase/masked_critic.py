"""A pretrained masked language model as a critic of rewordings. It needs the extra `critic`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from pytreerae.errors import Error
from pytreerae.tasks.paraphrase.request import Critic
from pytreerae.threads import available_cores

_REACH = 14  # the words that it reads on either side
_BATCH = 32


def masked_critic(name: str, threads: int | None) -> Critic:
    try:
        import torch
        import transformers  # noqa: F401
    except ImportError as error:
        cause = f"{error.name} is not installed; it comes with the extra, pytreerae[critic]"
        raise Error(cause) from None
    torch.set_num_threads(threads or available_cores())
    return functools.partial(_gains, *_loaded(name))


@functools.lru_cache(1)
def _loaded(name: str) -> tuple[Any, Any]:
    import transformers

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        return tokenizer, transformers.AutoModelForMaskedLM.from_pretrained(name).eval()
    except (OSError, ValueError, ImportError) as error:
        raise Error(f"the critic {name!r} cannot be used: {error}") from None


def _gains(
    tokenizer: Any,
    network: Any,
    words: list[str],
    changes: Sequence[tuple[int, int, Sequence[str]]],
) -> list[float]:
    """A phrase scores the mean log-probability of its pieces, with them all masked. So phrases of
    one length at one place share a pass."""
    import torch

    asked: dict[tuple[str, int], set[tuple[int, ...]]] = {}
    keys = []
    for start, end, new in changes:
        for phrase in (new, words[start:end]):
            pieces = tuple(tokenizer.encode(" " + " ".join(phrase), add_special_tokens=False))
            around = words[max(0, start - _REACH) : start], words[end : end + _REACH]
            before, after = (" ".join(side).replace(tokenizer.mask_token, "") for side in around)
            place = " ".join([before, *[tokenizer.mask_token] * len(pieces), after]), len(pieces)
            asked.setdefault(place, set()).add(pieces)
            keys.append((place, pieces))
    scores, places = {}, list(asked)
    for first in range(0, len(places), _BATCH):
        part = places[first : first + _BATCH]
        batch = tokenizer(
            [text for text, _ in part], padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            logits = network(**batch).logits
        for place, ids, own in zip(part, batch.input_ids, logits, strict=True):
            rows = own[ids == tokenizer.mask_token_id].log_softmax(1)
            for pieces in asked[place]:
                found = [float(row[piece]) for row, piece in zip(rows, pieces, strict=False)]
                scores[place, pieces] = sum(found) / max(1, len(found))
    return [scores[new] - scores[old] for new, old in zip(keys[::2], keys[1::2], strict=True)]
