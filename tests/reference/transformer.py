"""Twins of the transformer's operators, and of the encoder that fuses them."""

import itertools
import math

import numpy as np

erf = np.vectorize(math.erf, otypes=[float])


def attend(queries, keys, values, bias=None, *, starts, heads, scale, causal=False):
    """`starts` has those of the queries, and those of the keys."""
    y = np.zeros(queries.shape)
    size = queries.shape[1] // heads
    query_runs, key_runs = (itertools.starmap(slice, itertools.pairwise(s)) for s in starts)
    for asking, asked in zip(query_runs, key_runs, strict=True):
        key_places = np.arange(asked.start, asked.stop) - asked.stop
        query_places = np.arange(asking.start, asking.stop) - asking.stop
        distances = key_places - query_places[:, None]
        for head in range(heads):
            columns = slice(head * size, (head + 1) * size)
            scores = scale * queries[asking, columns].astype(float) @ keys[asked, columns].T
            if bias is not None:
                reach = len(bias) // 2
                scores += bias[distances.clip(-reach, reach) + reach, head]
            if causal:
                scores[distances > 0] = -np.inf
            weights = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
            y[asking, columns] = weights @ values[asked, columns]
    return y


def bucket(distance, buckets, reach, bidirectional):
    """In whole numbers, so that no edge is moved by rounding."""
    if bidirectional:
        half = buckets // 2
        return half * (distance > 0) + bucket(-abs(distance), half, reach, False)
    size = max(-distance, 0)
    exact = buckets // 2
    if size < exact:
        return size
    # Wide bucket n starts at exact * (reach / exact) ** (n / wide).
    wide = buckets - exact
    return exact + max(n for n in range(wide) if size**wide >= exact ** (wide - n) * reach**n)


def norm(x, gain, bias=0.0, *, epsilon, centred=True):
    x = x.astype(float)
    if centred:
        x = x - x.mean(axis=1, keepdims=True)
    return gain * x / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + epsilon) + bias


def activate(x, activation):
    x = x.astype(float)
    if activation == "relu":
        return np.maximum(x, 0)
    if activation == "gelu":
        return x * (1 + erf(x / math.sqrt(2))) / 2
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


def rotate(x):
    hadamard = np.array([[(-1) ** (i & j).bit_count() for j in range(128)] for i in range(128)])
    y = math.sqrt(128) * x.astype(float)
    for start in range(0, x.shape[1] - 127, 128):
        y[:, start : start + 128] = x[:, start : start + 128] @ hadamard
    return y


def bert_states(architecture, tensors, ids):
    """The last layer's rows for one sentence, from the tensors of a checkpoint."""

    def normalise(name, x):
        gain, bias = tensors[f"{name}.gain"], tensors[f"{name}.bias"]
        return norm(x, gain, bias, epsilon=architecture.epsilon)

    def project(name, x):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    bias = None
    if architecture.buckets:
        rows = [bucket(d, architecture.buckets, 128, True) for d in range(-128, 129)]
        bias = tensors["relative_bias"][rows]
    x = normalise("norm", tensors["words"][ids] + tensors["positions"][: len(ids)])
    for layer in range(architecture.layers):
        mixed = attend(
            *(project(f"{layer}.{name}", x) for name in ("query", "key", "value")),
            bias,
            starts=[(0, len(ids))] * 2,
            heads=architecture.heads,
            scale=math.sqrt(architecture.heads / architecture.width),
        )
        x = normalise(f"{layer}.attention_norm", x + project(f"{layer}.output", mixed))
        inner = activate(project(f"{layer}.up", x), architecture.activation)
        x = normalise(f"{layer}.final_norm", x + project(f"{layer}.down", inner))
    return x


def pool(states, pooling, skip=0):
    skip = min(skip, len(states) - 1)
    kept = states[skip:]
    places = np.arange(1, len(states) + 1)[skip:]
    return {
        "mean": kept.mean(axis=0),
        "cls": kept[0],
        "max": kept.max(axis=0),
        "mean_sqrt_len": kept.sum(axis=0) / math.sqrt(len(kept)),
        "weighted_mean": places @ kept / places.sum(),
        "last": kept[-1],
    }[pooling]
