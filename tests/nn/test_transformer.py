"""The transformer's operators on the tape, wired into a tiny T5."""

import numpy as np
import pytest
from gradient_checks import random_values
from operands import integers, normal, tracking
from reference import transformer as twin

from pytreerae import _core
from pytreerae.nn.beam import beam_search
from pytreerae.nn.parameters import Parameters, Spec
from pytreerae.nn.tape import Tape
from pytreerae.nn.transformer import (
    Attention,
    KeyValueCache,
    activate,
    layer_norm,
    relative_buckets,
    rms_norm,
)
from pytreerae.nn.workspace import Workspace

VOCABULARY = 11
WIDTH = 12
HEADS = 2
BUCKETS = 8
REACH = 5
LAYERS = 2
SOURCES = integers(VOCABULARY, 12)
SOURCE_STARTS = np.int32([0, 3, 4, 12])


def specs():
    shapes = {"words": (VOCABULARY, WIDTH), "logits": (1, VOCABULARY, WIDTH)}
    for side, attentions in [("encoder", ["self"]), ("decoder", ["self", "cross"])]:
        shapes[f"{side}.bias"] = (BUCKETS, HEADS)
        shapes[f"{side}.norm"] = (1, WIDTH)
        for layer in range(LAYERS):
            for block in attentions:
                shapes[f"{side}.{layer}.{block}.norm"] = (1, WIDTH)
                for name in ("query", "key", "value", "output"):
                    shapes[f"{side}.{layer}.{block}.{name}"] = (1, WIDTH, WIDTH)
            shapes[f"{side}.{layer}.norm"] = (1, WIDTH)
            shapes[f"{side}.{layer}.up"] = (1, 2 * WIDTH, WIDTH)
            shapes[f"{side}.{layer}.down"] = (1, WIDTH, 2 * WIDTH)
    return {name: Spec(shape, rate=0.1) for name, shape in shapes.items()}


class TinyT5:
    def __init__(self, parameters, tape):
        self.parameters = parameters
        self.tape = tape

    def encode(self, ids, starts):
        attention = self.self_attention("encoder")
        x = self.parameters.embed(self.tape, "words", ids)
        for layer in range(LAYERS):
            name = f"encoder.{layer}"
            parts = self.queries_keys_and_values(f"{name}.self", x)
            mixed = attention(self.tape, *parts, query_starts=starts, key_starts=starts)
            x = self.feed_forward(name, self.add(f"{name}.self.output", mixed, x))
        return self.norm("encoder.norm", x)

    def decode(self, ids, starts, memory, memory_starts, caches=None):
        """Source s has the rows [starts[s], starts[s + 1]): one target, or its beam's last step."""
        attention = self.self_attention("decoder")
        x = self.parameters.embed(self.tape, "words", ids)
        for layer in range(LAYERS):
            name = f"decoder.{layer}"
            parts = self.queries_keys_and_values(f"{name}.self", x)
            if caches:
                mixed = caches[layer].attend(self.tape, attention, *parts)
            else:
                mixed = attention(self.tape, *parts, query_starts=starts, key_starts=starts)
            x = self.add(f"{name}.self.output", mixed, x)

            parts = self.queries_keys_and_values(f"{name}.cross", x, memory)
            cross = Attention(HEADS, scale=1.0)
            mixed = cross(self.tape, *parts, query_starts=starts, key_starts=memory_starts)
            x = self.feed_forward(name, self.add(f"{name}.cross.output", mixed, x))
        return self.linear("logits", self.norm("decoder.norm", x))

    def self_attention(self, side):
        buckets = relative_buckets(BUCKETS, REACH, bidirectional=side == "encoder")
        bias = self.parameters.embed(self.tape, f"{side}.bias", buckets)
        return Attention(HEADS, scale=1.0, causal=side == "decoder", bias=bias)

    def queries_keys_and_values(self, name, x, memory=None):
        x = self.norm(f"{name}.norm", x)
        keys = self.linear(f"{name}.key", memory or x)
        values = self.linear(f"{name}.value", memory or x)
        return self.linear(f"{name}.query", x), keys, values

    def feed_forward(self, name, x):
        inner = self.linear(f"{name}.up", self.norm(f"{name}.norm", x))
        return self.add(f"{name}.down", activate(self.tape, inner, "gelu_tanh"), x)

    def add(self, name, x, residual):
        return self.tape.sum(self.linear(name, x), residual)

    def linear(self, name, x):
        return self.parameters.linear(self.tape, name, x)

    def norm(self, name, x):
        return rms_norm(self.tape, x, self.parameters.tables[name], 1e-6)


def tiny_t5(values=None):
    return TinyT5(Parameters(specs(), values or random_values(specs())), Tape(Workspace()))


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits.astype(float), axis=1, keepdims=True)


class CachedDecoder:
    """Writes a few symbols more than its source has, so the beams end at different steps."""

    def __init__(self, model):
        self.model = model
        self.memory = model.encode(SOURCES, SOURCE_STARTS)
        self.caches = [KeyValueCache(3, WIDTH) for _ in range(LAYERS)]
        self.orders = []

    def start(self):
        return np.zeros(3)

    def step(self, beam):
        count, length = beam.symbols.shape
        last = beam.symbols[:, -1] if length else np.zeros(count, int)
        starts = np.searchsorted(beam.problems, np.arange(4)).astype(np.int32)
        logits = self.model.decode(last, starts, self.memory, SOURCE_STARTS, self.caches)
        scores = beam.scores[:, None] + log_softmax(logits.unpadded)
        rows, symbols = np.divmod(np.arange(scores.size), VOCABULARY)
        ends = length > np.diff(SOURCE_STARTS)[beam.problems[rows]]
        return rows, symbols, scores.ravel(), ends

    def reorder(self, rows):
        self.orders.append(rows.tolist())
        for cache in self.caches:
            cache.reorder(rows)


def test_a_beam_of_cached_steps_scores_as_the_whole_pass_does():
    model = tiny_t5()
    decoder = CachedDecoder(model)
    checked = 0
    for finished in beam_search(decoder, width=4):
        for problem, symbols, score in zip(*finished, strict=True):
            source = SOURCES[SOURCE_STARTS[problem] : SOURCE_STARTS[problem + 1]]
            source_starts = np.int32([0, len(source)])
            memory = model.encode(source, source_starts)
            inputs = np.array([0, *symbols[:-1]])
            logits = model.decode(inputs, np.int32([0, len(inputs)]), memory, source_starts)
            whole = log_softmax(logits.unpadded)[np.arange(len(symbols)), symbols].sum()
            assert score == pytest.approx(whole, abs=1e-4)
            checked += 1
    assert checked == 12
    assert any(rows != sorted(rows) for rows in decoder.orders)


def test_every_parameter_of_an_encoder_and_decoder_gets_its_gradient():
    targets = integers(VOCABULARY, 13)
    target_starts = np.int32([0, 8, 12, 13])
    dlogits = normal(13, VOCABULARY)

    def logits_of(model):
        memory = model.encode(SOURCES, SOURCE_STARTS)
        return model.decode(targets, target_starts, memory, SOURCE_STARTS)

    def loss_at(values):
        return np.sum(dlogits.astype(float) * logits_of(tiny_t5(values)).unpadded)

    values = random_values(specs())
    values |= {name: 1 + gain / 4 for name, gain in values.items() if name.endswith("norm")}
    parameters = Parameters(specs(), values)
    gradients = tracking(*(parameters[name] for name in values))
    tape = Tape(Workspace(), gradients)
    tape.gradient_of(logits_of(TinyT5(parameters, tape)))[:, :VOCABULARY] = dlogits
    tape.backward()

    for name, value in values.items():
        gradient = gradients.read(parameters[name])
        step = 0.002 * gradient / np.linalg.norm(gradient)
        rise = loss_at(values | {name: value + step}) - loss_at(values | {name: value - step})
        assert rise / 2 == pytest.approx(np.sum(gradient * step), rel=0.02), name


def test_layer_norm_trains_its_gain_and_its_bias():
    x = normal(5, WIDTH)
    dy = normal(5, WIDTH, seed=1)
    gain = normal(1, WIDTH)
    bias = normal(1, WIDTH, seed=1)
    tables = [_core.LookupTable(gain), _core.LookupTable(bias)]
    gradients = tracking(*tables)
    tape = Tape(Workspace(), gradients)
    y = layer_norm(tape, tape.input(x), *tables, epsilon=1e-5)
    np.testing.assert_allclose(y.unpadded, twin.norm(x, gain, bias, epsilon=1e-5), atol=1e-5)

    tape.gradient_of(y)[:, :WIDTH] = dy
    tape.backward()
    dgain = np.sum(dy * twin.norm(x, 1, epsilon=1e-5), axis=0)
    np.testing.assert_allclose(gradients.read(tables[0])[0], dgain, atol=1e-5)
    np.testing.assert_allclose(gradients.read(tables[1])[0], dy.sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize(("buckets", "reach"), [(32, 128), (BUCKETS, REACH)])
def test_buckets_of_distances(buckets, reach, bidirectional):
    expected = [twin.bucket(d, buckets, reach, bidirectional) for d in range(-reach, reach + 1)]
    assert relative_buckets(buckets, reach, bidirectional=bidirectional).tolist() == expected


def test_a_cache_refuses_training_and_a_step_of_another_size():
    cache = KeyValueCache(2, WIDTH)
    attention = Attention(HEADS, scale=1.0)
    tape = Tape(Workspace())
    two = tape.input(normal(2, WIDTH))
    three = tape.input(normal(3, WIDTH))
    with pytest.raises(ValueError, match="no backward pass"):
        cache.attend(Tape(Workspace(), _core.Gradients()), attention, two, two, two)
    with pytest.raises(ValueError, match="each of 2 hypotheses"):
        cache.attend(tape, attention, two, three, three)
    np.testing.assert_allclose(cache.attend(tape, attention, two, two, two).rows, two.rows)
