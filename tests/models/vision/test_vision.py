"""`images embed` with tiny checkpoints of real architectures, whose weights are random."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import run_command

TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = TINY | {"intermediate_size": 16, "image_size": 32, "patch_size": 8}
TEXT = TINY | {"intermediate_size": 16, "vocab_size": 8, "bos_token_id": 0, "eos_token_id": 1}
BOTH = {"text_config": TEXT, "vision_config": VISION}
SQUEEZED = {"size": {"height": 32, "width": 32}}
CROPPED = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
# By name: the model's class and settings, and the processor's.
CHECKPOINTS = {
    "vit": ("ViTModel", VISION, "ViT", SQUEEZED),
    "classifier": ("ViTForImageClassification", VISION, "ViT", SQUEEZED),
    "deit": ("DeiTForImageClassification", VISION, "DeiT", CROPPED | SQUEEZED),
    "mae": ("ViTMAEModel", VISION, "ViT", SQUEEZED),
    "dinov2": ("Dinov2Model", VISION, "Bit", CROPPED),
    "clip": ("CLIPModel", BOTH, "CLIP", CROPPED),
    "siglip": ("SiglipModel", BOTH, "Siglip", SQUEEZED),
    "resnet": (
        "ResNetForImageClassification",
        {"embedding_size": 8, "hidden_sizes": [16], "depths": [1]},
        "ConvNext",
        {"size": {"shortest_edge": 32}},
    ),
}


@pytest.fixture(autouse=True)
def transformers(tmp_path, monkeypatch):
    """Imported only here, as that takes seconds. The working folder has `pictures`."""
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    Path("pictures").mkdir()
    random = np.random.default_rng(0)
    for row, shape in enumerate([(40, 60, 3), (70, 30, 3), (1, 1, 3), (3, 50, 3)]):
        Image.fromarray(random.integers(256, size=shape, dtype=np.uint8)).save(
            f"pictures/{row}.png"
        )
    return pytest.importorskip("transformers")


@pytest.fixture
def save(transformers):
    """Saves a new checkpoint as `model`, and gives its network."""

    def save_checkpoint(name, without=None):
        class_name, settings, processor_name, sizes = CHECKPOINTS[name]
        kind = getattr(transformers, class_name)
        transformers.set_seed(1)
        network = kind(kind.config_class(**settings)).eval()
        network.save_pretrained("model")
        processor = {"image_processor_type": f"{processor_name}ImageProcessor"} | sizes
        Path("model/preprocessor_config.json").write_text(json.dumps(processor))
        if without:
            drop_weights(without)
        return network

    return save_checkpoint


def drop_weights(part_of_name):
    from safetensors.torch import load, save_file

    weights = load(Path("model/model.safetensors").read_bytes())
    kept = {key: weight for key, weight in weights.items() if part_of_name not in key}
    assert len(kept) < len(weights)
    save_file(kept, "model/model.safetensors", metadata={"format": "pt"})


def run(*options, **keywords):
    command = ("images", "embed", "pictures", "--model", "model", "-o", "x.npy", "--threads", 1)
    return run_command(*command, *options, **keywords)


def embed(*options):
    assert run(*options).stdout.split() == ["0.png", "1.png", "2.png", "3.png"]
    return np.load("x.npy")


def outputs_of(network, transformers):
    processor = transformers.AutoImageProcessor.from_pretrained("model")
    pictures = [Image.open(f"pictures/{row}.png") for row in range(4)]
    return network.requires_grad_(False)(processor(pictures, return_tensors="pt").pixel_values)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_every_run_gives_the_same_vectors_and_any_size_will_do(save, name):
    save(name)
    vectors = embed()
    np.testing.assert_array_equal(embed(), vectors)
    larger = embed("--size", 48)
    assert larger.shape == vectors.shape == (4, 16) and np.isfinite(larger).all()
    assert not np.array_equal(larger, vectors)


@pytest.mark.parametrize("name", ["vit", "dinov2", "clip", "siglip"])
def test_a_whole_checkpoint_gives_its_pooled_output(save, transformers, name):
    network = save(name)
    expected = outputs_of(getattr(network, "vision_model", network), transformers).pooler_output
    np.testing.assert_allclose(embed(), expected, atol=1e-5)
    np.testing.assert_allclose(embed("--size", 32), expected, atol=1e-5)


def test_a_classifier_gives_what_its_head_reads(save, transformers):
    network = save("classifier")
    logits = outputs_of(network, transformers).logits
    head = network.classifier
    np.testing.assert_allclose(
        embed() @ head.weight.numpy().T + head.bias.numpy(), logits, atol=1e-5
    )


def test_a_masked_autoencoder_sees_the_whole_picture(save, transformers):
    network = save("mae")
    network.config.mask_ratio = 0.0
    expected = outputs_of(network, transformers).last_hidden_state.mean(1)
    np.testing.assert_allclose(embed(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "absent"),
    [
        ("vit", "position_embeddings"),
        ("vit", "layernorm_before.bias"),
        ("clip", "q_proj.weight"),
        ("clip", "k_proj.weight"),
        ("resnet", "running_var"),
    ],
)
def test_a_checkpoint_that_lacks_a_needed_weight_is_refused(save, name, absent):
    save(name, without=absent)
    message = run(status=1).stderr
    assert "its checkpoint lacks" in message and absent in message
    assert not Path("x.npy").exists()


@pytest.mark.parametrize(("name", "absent"), [("dinov2", "mask_token"), ("clip", "text_model")])
def test_a_weight_that_pictures_do_not_pass_may_be_absent(save, name, absent):
    save(name)
    vectors = embed()
    drop_weights(absent)
    np.testing.assert_array_equal(embed(), vectors)


@pytest.mark.parametrize("name", ["vit", "resnet"])
@pytest.mark.parametrize("precision", ["half", "bfloat16"])
def test_a_half_precision_checkpoint_runs_in_float32(save, name, precision):
    network = getattr(save(name), precision)()
    network.save_pretrained("model")
    vectors = embed()
    network.float().save_pretrained("model")
    np.testing.assert_array_equal(embed(), vectors)


@pytest.mark.parametrize("file", ["config.json", "preprocessor_config.json"])
def test_a_model_with_code_of_its_own_is_refused_with_no_question(save, file):
    save("vit")
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoImageProcessor"], "custom.Custom")
    custom = {"model_type": "custom", "image_processor_type": "Custom", "auto_map": classes}
    Path("model", file).write_text(json.dumps(custom))
    Path("model/custom.py").write_text("")
    result = run(status=1)
    assert not result.stdout and "needs code from its own repository" in result.stderr


def test_a_cut_checkpoint_is_refused_by_name(save):
    save("vit")
    weights = Path("model/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-100])
    assert "the image model 'model' cannot be used" in run(status=1).stderr
