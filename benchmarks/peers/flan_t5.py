"""Flan-T5-base as a paraphraser: int8, beam 6, in batches of like length."""

from __future__ import annotations

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

NAME = "google/flan-t5-base"
BEAM, BATCH = 6, 8


class FlanT5:
    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(NAME)
        model = AutoModelForSeq2SeqLM.from_pretrained(NAME).eval()
        self._model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, torch.qint8)
        self.paraphrase(["This call warms the model up."])

    @torch.no_grad()
    def paraphrase(self, lines: list[str]) -> dict[str, list[str]]:
        """Each line's whole beam, since the first is most often a copy."""
        ordered, results = sorted(lines, key=len), {}
        for start in range(0, len(ordered), BATCH):
            batch = ordered[start : start + BATCH]
            inputs = self._tokenizer(
                [f"Paraphrase: {line}" for line in batch], padding=True, return_tensors="pt"
            )
            longest = inputs.input_ids.shape[1] + 8
            ids = self._model.generate(
                **inputs, num_beams=BEAM, num_return_sequences=BEAM, max_new_tokens=longest
            )
            texts = self._tokenizer.batch_decode(ids, skip_special_tokens=True)
            results |= {line: texts[i * BEAM : (i + 1) * BEAM] for i, line in enumerate(batch)}
        return results
