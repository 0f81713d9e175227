"""A pretrained vision model as a function from pictures to vectors.

A picture's vector is the first of these that the checkpoint has all the weights for:

1. the model's pooled output;
2. the last state of its class token, which is what a ViT classifier reads;
3. the mean of its last states.

transformers draws any weight that a checkpoint lacks at random, anew on each run. Here those are
set to NaN, so that an output which depends on one shows it, and is never used.
"""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import Error, argument
from pytreerae.formats.pictures import MISSING
from pytreerae.threads import available_cores

if TYPE_CHECKING:
    from PIL.Image import Image

_Pooling = Callable[[Any], Any]  # from a network's outputs to a tensor with a row for each picture
_TRIAL_SIZE = (96, 64)  # not square, to show whether the processor makes pictures so


class PictureEncoder:
    """Gives a picture the same vector on every run.

    Args:
        name: A model's name on the Hugging Face hub, or its folder. No code of its is run.
        size: The pixels a side that pictures are brought to, or None for the model's choice.
        threads: How many threads PyTorch may use, or None for all that are available.

    Attributes:
        width: The length of a vector.

    Raises:
        Error: If the extra is not installed, or the model cannot be opened, lacks weights that
            it needs, or cannot take that size.
    """

    def __init__(self, name: str, size: int | None, threads: int | None) -> None:
        try:
            import PIL.Image
            import torch
            import transformers
        except ImportError as error:
            raise Error(MISSING.format(error.name)) from None
        torch.set_num_threads(threads or available_cores())
        transformers.logging.set_verbosity(logging.ERROR)  # it warns of weights that go unused

        refusal = f"the image model {name!r} cannot be used"
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                name, trust_remote_code=False
            )
            self._network, absent = _load_network(name)
        except Exception as error:  # each architecture and file format has errors of its own
            raise Error(f"{refusal}: {_cause_of(error)}") from None

        self._size = size
        try:
            outputs = self._run([PIL.Image.new("RGB", _TRIAL_SIZE)])
        except Exception as error:
            at_size = f" with {argument('size', size)}" if size else ""
            raise Error(f"{refusal}{at_size}: {error}") from None

        for pooling in _poolings(self._network, outputs):
            trial = pooling(outputs)
            if trial.isfinite().all():
                self._pooling = pooling
                self.width = int(trial.numel())
                return
        if absent:
            cause = f"its checkpoint lacks {len(absent):,} weight(s), such as {absent[0]}"
            raise Error(f"{refusal}: {cause}")
        raise Error(f"{refusal}: it gives no vector of finite numbers")

    def encode(self, images: Sequence[Image]) -> Floats:
        """A float32 row for each of one or more RGB images."""
        pooled = self._pooling(self._run(images))
        return np.asarray(pooled.flatten(1).numpy())

    def _run(self, images: Sequence[Image]) -> Any:
        import torch

        pixels = self._pixels(images)
        options = {}
        arguments = inspect.signature(self._network.forward).parameters
        if self._size and "interpolate_pos_encoding" in arguments:
            options["interpolate_pos_encoding"] = True  # it learned positions for one size
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # a masked autoencoder shuffles its patches, even in inference
            return self._network(pixels, **options)

    def _pixels(self, images: Sequence[Image]) -> Any:
        sizing = _sizing(self._processor, self._size) if self._size else {}
        pixels = self._processor(images=list(images), return_tensors="pt", **sizing).pixel_values
        if self._size and pixels.shape[-2:] != (self._size, self._size):
            raise ValueError("its processor does not bring pictures to that size")
        return pixels


def _load_network(name: str) -> tuple[Any, list[str]]:
    """The part of a model that reads pictures, and the weights that its checkpoint lacks."""
    import torch
    import transformers

    model, report = transformers.AutoModel.from_pretrained(
        name,
        dtype=torch.float32,  # half precision is coarse, and on most CPUs slow
        trust_remote_code=False,  # unset, it would ask on standard output
        ignore_mismatched_sizes=True,  # a weight of the wrong shape counts as absent
        output_loading_info=True,
    )
    misshapen = [key for key, *_ in report["mismatched_keys"]]
    absent = sorted([*report["missing_keys"], *misshapen])
    weights = model.state_dict()
    for key in absent:
        if weights[key].is_floating_point():
            weights[key].fill_(torch.nan)
    if model.config.model_type == "vit_mae":
        model.config.mask_ratio = 0.0  # or it would see a random quarter of each picture
    network = getattr(model, "vision_model", model)  # of one that reads text too
    return network.eval(), absent


def _cause_of(error: Exception) -> str:
    if "trust_remote_code" in str(error):  # advice that our users cannot follow
        return "it needs code from its own repository, which pytreerae never runs"
    return str(error)


def _sizing(processor: Any, size: int) -> dict[str, Any]:
    """A processor's arguments for squares of that size. It crops or squeezes as it always does."""
    square = {"height": size, "width": size}
    usual_size = getattr(processor, "size", None) or {}
    crops = getattr(processor, "do_center_crop", False) or usual_size.get("shortest_edge")
    if crops:
        return {"size": {"shortest_edge": size}, "crop_size": square}
    return {"size": square}


def _poolings(network: Any, outputs: Any) -> list[_Pooling]:
    """The ways from such outputs to vectors, the best first."""
    poolings: list[_Pooling] = []
    if getattr(outputs, "pooler_output", None) is not None:
        poolings.append(_pooled_output)
        # With no pooler at all, as in a masked autoencoder, nothing trained the class token.
        if any(key.endswith("cls_token") for key in network.state_dict()):
            poolings.append(_class_state)
    if getattr(outputs, "last_hidden_state", None) is not None:
        poolings.append(_mean_state)
    return poolings


def _pooled_output(outputs: Any) -> Any:
    return outputs.pooler_output


def _class_state(outputs: Any) -> Any:
    return outputs.last_hidden_state[:, 0]


def _mean_state(outputs: Any) -> Any:
    return outputs.last_hidden_state.mean(1)
