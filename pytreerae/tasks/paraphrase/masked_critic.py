"""A pretrained masked language model as a critic of rewordings. It needs the extra `critic`."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pytreerae.errors import Error
from pytreerae.tasks.paraphrase.request import Change, Critic
from pytreerae.threads import available_cores

_CONTEXT_WORDS = 14  # on either side of a phrase
_BATCH_SIZE = 32


class _Cloze(NamedTuple):
    """A text with masks in the place of a phrase, and the token ids that would fill them."""

    text: str
    token_ids: tuple[int, ...]


def masked_critic(name: str, threads: int | None) -> Critic:
    """Load a masked language model. The last one loaded is kept.

    Args:
        name: A model of the Hugging Face hub, or a folder. No code that comes with it is run.
        threads: For PyTorch. None uses all cores.

    Returns:
        A critic, which says how much likelier than the source's phrase each rewording is, in nats
        for a token.

    Raises:
        Error: If PyTorch or transformers is missing, or the model cannot be loaded or has no head
            that predicts masked words.
    """
    try:
        import torch
        import transformers  # noqa: F401
    except ImportError as error:
        cause = f"{error.name} is not installed; it comes with the extra, pytreerae[critic]"
        raise Error(cause) from None
    torch.set_num_threads(threads or available_cores())
    return _load(name)


@functools.lru_cache(1)
def _load(name: str) -> _MaskedCritic:
    import transformers

    try:
        # Left unset, `trust_remote_code` asks on standard output and reads standard input.
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network, report = transformers.AutoModelForMaskedLM.from_pretrained(
            name, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError, ImportError) as error:
        raise Error(f"the critic {name!r} cannot be used: {error}") from None
    if report["missing_keys"]:  # which transformers has filled with random numbers
        missing = min(report["missing_keys"])
        raise Error(f"the critic {name!r} is no masked language model: it has no {missing}")
    return _MaskedCritic(tokenizer, network.float().eval())


class _MaskedCritic:
    """A phrase scores the mean log-probability of its tokens, with them all masked."""

    def __init__(self, tokenizer: Any, network: Any) -> None:
        self._tokenizer = tokenizer
        self._network = network

    def __call__(self, words: list[str], changes: Sequence[Change]) -> list[float]:
        pairs = []
        for start, end, new_words in changes:
            before = words[max(0, start - _CONTEXT_WORDS) : start]
            after = words[end : end + _CONTEXT_WORDS]
            new = self._cloze(before, new_words, after)
            old = self._cloze(before, words[start:end], after)
            pairs.append((new, old))
        scores = self._scores([cloze for pair in pairs for cloze in pair])
        return [scores[new] - scores[old] for new, old in pairs]

    def _cloze(self, before: list[str], phrase: Sequence[str], after: list[str]) -> _Cloze:
        mask = self._tokenizer.mask_token
        token_ids = self._tokenizer.encode(" " + " ".join(phrase), add_special_tokens=False)
        # A mask in the user's own text would be taken for one of ours.
        left = " ".join(before).replace(mask, "")
        right = " ".join(after).replace(mask, "")
        masks = [mask] * len(token_ids)
        return _Cloze(text=" ".join([left, *masks, right]), token_ids=tuple(token_ids))

    def _scores(self, clozes: Sequence[_Cloze]) -> dict[_Cloze, float]:
        """Phrases of one length at one place have the same text, and so share a pass."""
        import torch

        by_text = defaultdict(set)
        for cloze in clozes:
            by_text[cloze.text].add(cloze)
        texts = list(by_text)
        scores = {}
        for first in range(0, len(texts), _BATCH_SIZE):
            batch = texts[first : first + _BATCH_SIZE]
            inputs = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                logits = self._network(**inputs).logits
            is_masked = inputs.input_ids == self._tokenizer.mask_token_id
            for row, text in enumerate(batch):
                log_probabilities = logits[row][is_masked[row]].log_softmax(1)
                for cloze in by_text[text]:
                    # Truncation may have cut some masks off.
                    filled = zip(log_probabilities, cloze.token_ids, strict=False)
                    token_scores = [float(at_mask[token_id]) for at_mask, token_id in filled]
                    scores[cloze] = sum(token_scores) / max(1, len(token_scores))
        return scores
