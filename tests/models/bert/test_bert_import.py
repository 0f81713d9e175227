"""Reading what transformers and sentence-transformers save, and refusing what we do not run."""

import json

import numpy as np
import pytest
import safetensors.numpy
import tiny_encoders as tiny
from tiny_encoders import TEXTS, change_json, write_json, write_modules

import pytreerae as rae


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "encoder"


def assert_gives(folder, expected, texts=TEXTS, **options):
    vectors = rae.load(folder, precision="float32").encode(texts, **options)
    np.testing.assert_allclose(vectors, expected, atol=2e-4)


def change_tensors(folder, change):
    path = folder / "model.safetensors"
    safetensors.numpy.save_file(change(safetensors.numpy.load_file(path)), path)


def save_dense(folder, inputs, outputs, activation, *, bias=True):
    random = np.random.default_rng(outputs)
    tensors = {"linear.weight": random.normal(0, 0.3, (outputs, inputs)).astype(np.float32)}
    if bias:
        tensors["linear.bias"] = random.normal(0, 0.3, outputs).astype(np.float32)
    settings = {"in_features": inputs, "out_features": outputs, "bias": bias}
    write_json(folder / "config.json", settings | {"activation_function": activation})
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return lambda rows: rows @ tensors["linear.weight"].T + tensors.get("linear.bias", 0)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_each_family_gives_its_twins_vectors(folder, family):
    twin = tiny.save_encoder(folder, family)
    assert_gives(folder, twin.vectors(TEXTS))


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_rounded_weights_give_nearly_those(folder, precision):
    twin = tiny.save_encoder(folder)
    model = rae.load(folder, precision=precision)
    assert (model.encode(TEXTS) * twin.vectors(TEXTS)).sum(axis=1).min() > 0.998
    assert model.info()["precision"] == precision


def test_a_plain_checkpoint_gives_the_mean_of_its_tokens(folder):
    twin = tiny.save_checkpoint(folder)
    assert_gives(folder, twin.pooled(TEXTS))


def test_the_oldest_layout_keeps_the_transformer_in_a_subfolder(folder):
    twin = tiny.save_checkpoint(folder / "0_Transformer")
    write_modules(folder, "Transformer", "Pooling", transformer_folder="0_Transformer")
    write_json(folder / "0_Transformer/sentence_roberta_config.json", {"max_seq_length": 30})
    write_json(folder / "1_Pooling/config.json", {"pooling_mode_cls_token": True})
    assert_gives(folder, twin.pooled(TEXTS, "cls"))
    assert rae.load(folder).info()["max_tokens"] == 30


@pytest.mark.parametrize(
    ("settings", "poolings"),
    [
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}, ["cls", "mean"]),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_max_tokens": True}, ["max"]),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, ["mean_sqrt_len"]),
        ({"pooling_mode": "weightedmean"}, ["weighted_mean"]),
        ({"pooling_mode": ["lasttoken", "cls"]}, ["last", "cls"]),
        ({}, ["mean"]),
    ],
)
def test_poolings_of_both_layouts(folder, settings, poolings):
    twin = tiny.save_encoder(folder)
    write_modules(folder, "Transformer", "Pooling")
    write_json(folder / "1_Pooling/config.json", settings)
    assert_gives(folder, np.hstack([twin.pooled(TEXTS, pooling) for pooling in poolings]))


def test_dense_layers_and_a_kept_size(folder):
    twin = tiny.save_encoder(folder)
    write_modules(folder, "Transformer", "Pooling", "Dense", "Dropout", "Dense", "Normalize")
    first = save_dense(folder / "2_Dense", 32, 20, "torch.nn.modules.activation.Tanh")
    second = save_dense(folder / "4_Dense", 20, 12, "torch.nn.modules.linear.Identity", bias=False)
    write_json(folder / "config_sentence_transformers.json", {"truncate_dim": 7})
    outputs = second(np.tanh(first(twin.pooled(TEXTS))))
    assert_gives(folder, (outputs / np.linalg.norm(outputs, axis=1, keepdims=True))[:, :7])


@pytest.mark.parametrize(
    ("sentence_length", "tokenizer_length", "expected"),
    [(9, 20, 9), (None, 20, 20), (None, 1e30, tiny.POSITIONS), (512, None, tiny.POSITIONS)],
)
def test_the_length_comes_from_the_first_file_that_has_it(
    folder, sentence_length, tokenizer_length, expected
):
    twin = tiny.save_encoder(folder, "roberta")
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": sentence_length})
    change_json(folder / "tokenizer_config.json", model_max_length=tokenizer_length)
    texts = ["a dog sees the cat " * 9]
    with pytest.warns(rae.PytreeraeWarning, match=f"1 of 1 texts .* {expected} tokens"):
        assert_gives(folder, twin.vectors(texts, limit=expected), texts)


def test_lower_casing_by_sentence_transformers(folder):
    twin = tiny.save_encoder(folder, "xlm-roberta")
    change_json(folder / "sentence_bert_config.json", do_lower_case=True)
    assert_gives(folder, twin.vectors([text.lower() for text in TEXTS]))


def test_berts_tokenizer_follows_its_settings_over_its_definition(folder):
    twin = tiny.save_encoder(folder)
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
    write_json(folder / "tokenizer_config.json", settings)
    cased = twin._replace(definition=tiny.word_piece_definition(lowercase=False))
    assert_gives(folder, cased.vectors(TEXTS))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_plain_list_of_word_pieces(folder, line_end):
    twin = tiny.save_encoder(folder)
    ids = json.loads(twin.definition)["model"]["vocab"]
    lines = "".join(piece + line_end for piece in sorted(ids, key=ids.get))
    (folder / "vocab.txt").write_bytes(lines.encode())
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").unlink()
    assert_gives(folder, twin.vectors([*TEXTS, "a [SEP] b"]), [*TEXTS, "a [SEP] b"])


@pytest.mark.parametrize("pools_prompt", [True, False])
def test_the_default_prompt_and_the_named_ones(folder, pools_prompt):
    twin = tiny.save_encoder(folder)
    prompts = {"query": "query: ", "document": "a big passage: "}
    settings = {"prompts": prompts, "default_prompt_name": "document"}
    write_json(folder / "config_sentence_transformers.json", settings)
    change_json(folder / "1_Pooling/config.json", include_prompt=pools_prompt)

    def prompted(prompt):
        skip = 0 if pools_prompt or not prompt else len(twin.ids(prompt)) - 1
        return twin.vectors([prompt + text for text in TEXTS], skip=skip)

    assert_gives(folder, prompted("a big passage: "))
    assert_gives(folder, prompted("query: "), prompt_name="query")
    assert_gives(folder, prompted("the "), prompt="the ")
    assert_gives(folder, prompted(""), prompt="")


def test_a_model_with_a_head_and_the_first_names_of_norms(folder):
    twin = tiny.save_encoder(folder)

    def renamed(name):
        return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    head = {"cls.bias": np.zeros(3, np.float32), "bert.position_ids": np.arange(3)}
    change_tensors(folder, lambda old: {renamed(name): old[name] for name in old} | head)
    assert_gives(folder, twin.vectors(TEXTS))


def test_weights_in_shards(folder):
    twin = tiny.save_encoder(folder)
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    shards = {name: f"model-{number % 2}.safetensors" for number, name in enumerate(tensors)}
    for shard in set(shards.values()):
        held = {name: tensors[name] for name in tensors if shards[name] == shard}
        safetensors.numpy.save_file(held, folder / shard)
    write_json(folder / "model.safetensors.index.json", {"weight_map": shards})
    (folder / "model.safetensors").unlink()
    assert_gives(folder, twin.vectors(TEXTS))


@pytest.mark.parametrize("kind", ["F16", "BF16"])
def test_weights_of_sixteen_bits(folder, kind):
    twin = tiny.save_encoder(folder)

    def halved(tensor):
        if kind == "F16":
            return tensor.astype(np.float16)
        return ((tensor.view(np.uint32) + 0x8000) >> 16).astype(np.uint16).view(np.float16)

    change_tensors(folder, lambda tensors: {name: halved(tensors[name]) for name in tensors})
    content = (folder / "model.safetensors").read_bytes()
    size = int.from_bytes(content[:8], "little")
    header = content[8 : 8 + size].replace(b'"F16"', f'"{kind}"'.encode())
    content = len(header).to_bytes(8, "little") + header + content[8 + size :]
    (folder / "model.safetensors").write_bytes(content)
    vectors = rae.load(folder, precision="float32").encode(TEXTS)
    assert (vectors * twin.vectors(TEXTS)).sum(axis=1).min() > 0.999


def refusal_of(folder):
    with pytest.raises(rae.InputError) as refusal:
        rae.load(folder)
    assert str(folder) in str(refusal.value)
    return str(refusal.value)


@pytest.mark.parametrize(
    ("file", "changes", "cause"),
    [
        ("config.json", {"model_type": "modernbert"}, "its architecture is modernbert"),
        ("config.json", {"position_embedding_type": "alibi"}, "has alibi positions"),
        ("config.json", {"hidden_act": "silu"}, "the activation silu"),
        ("config.json", {"is_decoder": True}, "is a decoder"),
        ("config.json", {"auto_map": {"AutoModel": "modeling.Bert"}}, "code of its own"),
        ("config.json", {"hidden_size": "big"}, "hidden_size"),
        ("config.json", {"num_attention_heads": 5}, "5 heads do not divide"),
        ("config.json", {"num_hidden_layers": 3}, "lack encoder.layer.2."),
        ("config.json", {"num_hidden_layers": 10**9}, "lack encoder.layer.2."),
        ("config.json", {"intermediate_size": 64}, "has the shape (48, 32)"),
        ("config.json", {"vocab_size": 20}, "but its weights only 20"),
        ("1_Pooling/config.json", {"pooling_mode": "attention"}, "the pooling attention"),
        ("1_Pooling/config.json", {"pooling_mode_median": True}, "pooling_mode_median"),
        ("sentence_bert_config.json", {"transformer_task": "fill-mask"}, "the task fill-mask"),
        ("sentence_bert_config.json", {"query_length": 32}, "the setting query_length"),
        ("sentence_bert_config.json", {"max_seq_length": 2}, "leaves none for a text"),
        ("tokenizer_config.json", {"truncation_side": "left"}, "from the left"),
        ("tokenizer.json", {"post_processor": None}, "adds no token such as [CLS]"),
        ("tokenizer.json", {"model": {"type": "Guess"}}, "it is no tokenizer"),
    ],
)
def test_what_we_do_not_run_is_refused_by_name(folder, file, changes, cause):
    tiny.save_encoder(folder)
    change_json(folder / file, **changes)
    assert cause in refusal_of(folder)


@pytest.mark.parametrize(
    ("modules", "cause"),
    [
        (["StaticEmbedding"], "the module StaticEmbedding"),
        (["Transformer", "Pooling", "Router"], "the module Router"),
        (["Transformer"], "its modules are Transformer, but"),
        (["Transformer", "Dense", "Pooling"], "its modules are Transformer, Dense, Pooling"),
    ],
)
def test_other_modules_are_refused_by_name(folder, modules, cause):
    tiny.save_encoder(folder)
    write_modules(folder, *modules)
    assert cause in refusal_of(folder)


@pytest.mark.parametrize(
    ("inputs", "activation", "cause"),
    [(32, "torch.nn.modules.activation.GELU", "activation GELU"), (30, "Tanh", "for 32 inputs")],
)
def test_a_dense_layer_that_does_not_fit(folder, inputs, activation, cause):
    tiny.save_encoder(folder)
    write_modules(folder, "Transformer", "Pooling", "Dense")
    save_dense(folder / "2_Dense", inputs, 8, activation)
    assert cause in refusal_of(folder)


def test_a_reranker_is_no_sentence_encoder(folder):
    tiny.save_encoder(folder)
    write_json(folder / "config_sentence_transformers.json", {"model_type": "CrossEncoder"})
    assert "this is a CrossEncoder" in refusal_of(folder)


def test_a_module_may_not_lie_outside_the_model(folder):
    tiny.save_encoder(folder)
    write_modules(folder, "Transformer", "Pooling", transformer_folder="../other")
    assert "lies outside the model" in refusal_of(folder)


def test_pickled_weights_are_not_opened(folder):
    tiny.save_encoder(folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "only in pytorch_model.bin" in refusal_of(folder)


NEEDED_FILES = ["config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"]


@pytest.mark.parametrize("file", NEEDED_FILES)
def test_a_missing_file_is_named(folder, file):
    tiny.save_encoder(folder)
    (folder / file).unlink()
    assert f"has no {file}" in refusal_of(folder)


@pytest.mark.parametrize("file", [*NEEDED_FILES, "modules.json"])
def test_a_cut_file_is_named(folder, file):
    tiny.save_encoder(folder)
    (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    assert f"{folder / file}: cannot be read" in refusal_of(folder)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda tensor: tensor * np.nan, "holds NaN"),
        (lambda tensor: tensor.astype("i1"), "holds I8"),
    ],
)
def test_weights_must_be_finite_floats(folder, spoil, cause):
    tiny.save_encoder(folder)
    name = "encoder.layer.1.output.dense.weight"
    change_tensors(folder, lambda tensors: tensors | {name: spoil(tensors[name])})
    assert f"{name} {cause}" in refusal_of(folder)
