"""The sizes of a T5, and the names and shapes of its tensors."""

from __future__ import annotations

from typing import Annotated

import msgspec

_Size = Annotated[int, msgspec.Meta(ge=1, le=16384)]
_Layers = Annotated[int, msgspec.Meta(ge=1, le=64)]
Shape = tuple[int, ...]

START = 0  # the token that the decoder reads first
END = 1  # the one that ends a text


class Architecture(msgspec.Struct, frozen=True):
    """What we need of config.json, under the names and with the defaults of transformers."""

    model_type: str = ""
    vocab_size: Annotated[int, msgspec.Meta(ge=3, le=1 << 20)] = 32128
    d_model: _Size = 512
    d_kv: _Size = 64
    d_ff: _Size = 2048
    num_heads: _Size = 8
    num_layers: _Layers = 6
    num_decoder_layers: _Layers | None = None
    relative_attention_num_buckets: Annotated[int, msgspec.Meta(ge=4, le=1024)] = 32
    relative_attention_max_distance: _Size = 128
    layer_norm_epsilon: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1e-6
    feed_forward_proj: str = "relu"
    tie_word_embeddings: bool = True

    @property
    def attention_width(self) -> int:
        """The numbers in a key, over all heads."""
        return self.num_heads * self.d_kv

    def layers(self, stack: str) -> list[str]:
        """The names of the layers of "encoder" or "decoder"."""
        count = self.num_layers
        if stack == "decoder" and self.num_decoder_layers:
            count = self.num_decoder_layers
        return [f"{stack}.{number}" for number in range(count)]

    def matrices(self) -> dict[str, tuple[str, Shape]]:
        """Each matrix of the layers, by our name: its name in transformers, and its shape."""
        attention = {
            "query": ("q", (self.attention_width, self.d_model)),
            "key": ("k", (self.attention_width, self.d_model)),
            "value": ("v", (self.attention_width, self.d_model)),
            "output": ("o", (self.d_model, self.attention_width)),
        }
        feed = {"up": ("wi", (self.d_ff, self.d_model)), "down": ("wo", (self.d_model, self.d_ff))}
        found: dict[str, tuple[str, Shape]] = {}
        for block, (place, module) in self._blocks().items():
            members = feed if block.endswith("feed") else attention
            for member, (stored, shape) in members.items():
                found[f"{block}.{member}"] = (f"{place}.{module}.{stored}.weight", shape)
        return found

    def tables(self) -> dict[str, tuple[str, Shape]]:
        """Likewise, the gains of the norms and the biases by distance."""
        gain = (self.d_model,)
        found: dict[str, tuple[str, Shape]] = {
            f"{block}.norm": (f"{place}.layer_norm.weight", gain)
            for block, (place, _) in self._blocks().items()
        }
        for stack in ("encoder", "decoder"):
            found[f"{stack}.norm"] = (f"{stack}.final_layer_norm.weight", gain)
            found[f"{stack}.bias"] = (
                f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
                (self.relative_attention_num_buckets, self.num_heads),
            )
        return found

    def _blocks(self) -> dict[str, tuple[str, str]]:
        """Where transformers keeps each block, and what it calls the module there."""
        modules = {"self": "SelfAttention", "cross": "EncDecAttention", "feed": "DenseReluDense"}
        stacks = {"encoder": ("self", "feed"), "decoder": ("self", "cross", "feed")}
        return {
            f"{layer}.{block}": (f"{stack}.block.{number}.layer.{place}", modules[block])
            for stack, blocks in stacks.items()
            for number, layer in enumerate(self.layers(stack))
            for place, block in enumerate(blocks)
        }
