"""A tiny T5 with random weights, saved as transformers saves one, and its plain twin."""

import json
import string

import numpy as np
import safetensors.numpy
import tokenizers
from reference import transformer as twin

WORDS = "the a cat dog bird bites sees big small not two London".split()
CONFIG = {
    "model_type": "t5",
    "d_model": 24,
    "d_kv": 8,
    "num_heads": 2,
    "d_ff": 136,  # a block to rotate, and some columns that fill none
    "num_layers": 2,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 12,
}


def save_t5(folder, seed=0, **changes):
    """Returns its tensors."""
    signs = string.ascii_letters + string.digits + ".,?'\u2581"
    vocabulary = [(special, 0.0) for special in ("<pad>", "</s>", "<unk>")]
    vocabulary += [(f"\u2581{word}", -3.0) for word in WORDS if word != "a"]
    vocabulary += [(sign, -6.0) for sign in signs]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, 2))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(["<pad>", "</s>", "<unk>"])
    config = CONFIG | {"vocab_size": len(vocabulary) + 3} | changes

    random = np.random.default_rng(seed)
    tensors = {}
    for name, shape in shapes_of(config).items():
        values = random.standard_normal(shape, np.float32)
        if name.endswith("layer_norm.weight"):
            tensors[name] = 1 + values / 4
        elif name == "shared.weight":
            tensors[name] = values.astype(np.float16).astype(np.float32)
        else:
            tensors[name] = values / np.float32(shape[1] ** 0.5)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer.save(str(folder / "tokenizer.json"))
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return tensors


def shapes_of(config):
    width = config["d_model"]
    inner = config["num_heads"] * config["d_kv"]
    shapes = {"shared.weight": (config["vocab_size"], width)}
    for stack, modules in _MODULES.items():
        shapes[f"{stack}.final_layer_norm.weight"] = (width,)
        shapes[_BIAS.format(stack)] = (
            config["relative_attention_num_buckets"],
            config["num_heads"],
        )
        for block in range(config["num_layers"]):
            for number, module in enumerate(modules):
                place = f"{stack}.block.{block}.layer.{number}"
                shapes[f"{place}.layer_norm.weight"] = (width,)
                members = dict.fromkeys("qkv", (inner, width)) | {"o": (width, inner)}
                if module == "DenseReluDense":
                    members = {"wi": (config["d_ff"], width), "wo": (width, config["d_ff"])}
                shapes |= {f"{place}.{module}.{m}.weight": shape for m, shape in members.items()}
    return shapes


def plain_log_probability(tensors, source, target):
    memory = _run_stack(tensors, "encoder", source, None)
    states = _run_stack(tensors, "decoder", [0, *target[:-1]], memory)
    logits = states @ tensors["shared.weight"].T / CONFIG["d_model"] ** 0.5
    chosen = logits[np.arange(len(target)), target]
    return (chosen - np.logaddexp.reduce(logits, axis=1)).sum()


_MODULES = {
    "encoder": ["SelfAttention", "DenseReluDense"],
    "decoder": ["SelfAttention", "EncDecAttention", "DenseReluDense"],
}
_BIAS = "{}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"


def _run_stack(tensors, stack, tokens, memory):
    def norm(name, x):
        return twin.norm(x, tensors[f"{name}.weight"], epsilon=1e-6, centred=False)

    def times(name, x):
        return x @ tensors[f"{name}.weight"].T

    def attend(name, x, read, bias=None):
        return twin.attend(
            times(f"{name}.q", x),
            times(f"{name}.k", read),
            times(f"{name}.v", read),
            bias,
            starts=([0, len(x)], [0, len(read)]),
            heads=CONFIG["num_heads"],
            scale=1.0,
            causal=stack == "decoder" and bias is not None,
        )

    count = CONFIG["relative_attention_num_buckets"]
    reach = CONFIG["relative_attention_max_distance"]
    buckets = [twin.bucket(d, count, reach, stack == "encoder") for d in range(-reach, reach + 1)]
    x = tensors["shared.weight"][tokens].astype(float)
    for block in range(CONFIG["num_layers"]):
        for number, module in enumerate(_MODULES[stack]):
            place = f"{stack}.block.{block}.layer.{number}"
            name = f"{place}.{module}"
            normed = norm(f"{place}.layer_norm", x)
            if module == "SelfAttention":
                bias = tensors[_BIAS.format(stack)][buckets]
                x = x + times(f"{name}.o", attend(name, normed, normed, bias))
            elif module == "EncDecAttention":
                x = x + times(f"{name}.o", attend(name, normed, memory))
            else:
                x = x + times(f"{name}.wo", np.maximum(times(f"{name}.wi", normed), 0))
    return norm(f"{stack}.final_layer_norm", x)
