"""Our vectors beside those of sentence-transformers itself."""

import numpy as np
import pytest
import tiny_encoders as tiny
from support import INPUTS

import pytreerae as rae

pytestmark = pytest.mark.filterwarnings("ignore")

PUBLISHED = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/all-mpnet-base-v2",
]
SPECIAL_TOKENS = "a [SEP] or a <mask> in the text"
SENTENCES = [
    "How do I change my PIN?",
    "The committee, which first met in 1987, has not published its findings.",
    "Où est la bibliothèque la plus proche ?",
    "Москва — столица России.",
    "今天天气很好。",
    SPECIAL_TOKENS,
    "The river rose all night, and by morning the bridge was gone. " * 60,
]


@pytest.fixture(scope="module")
def library():
    return pytest.importorskip("sentence_transformers")


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_tiny_model_as_we_save_it_and_as_the_library_saves_it_again(library, family, tmp_path):
    tiny.save_encoder(tmp_path / "old", family)
    settings = {"prompts": {"query": "a query: "}, "default_prompt_name": "query"}
    tiny.write_json(tmp_path / "old/config_sentence_transformers.json", settings)
    pooling = {"pooling_mode_cls_token": True, "include_prompt": False}
    tiny.change_json(tmp_path / "old/1_Pooling/config.json", **pooling)
    tiny.change_json(tmp_path / "old/sentence_bert_config.json", max_seq_length=30)
    theirs = library.SentenceTransformer(str(tmp_path / "old"), device="cpu")
    theirs.save(str(tmp_path / "new"), create_model_card=False)

    for layout in ("old", "new"):
        ours = rae.load(tmp_path / layout, precision="float32")
        np.testing.assert_allclose(ours.encode(SENTENCES), theirs.encode(SENTENCES), atol=2e-4)


def from_the_hub(name, **options):
    try:
        return rae.load(name, **options)
    except rae.InputError as error:
        if "No such file" not in error.cause:
            raise
        pytest.skip(f"needs the hub: {error}")


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_model(library, name):
    ours = from_the_hub(name, precision="float32")
    theirs = library.SentenceTransformer(name, device="cpu")
    texts = SENTENCES + [line for line in rae.read_lines(INPUTS / "messy.txt") if line.strip()]
    expected = theirs.encode(texts, batch_size=4)

    np.testing.assert_allclose(ours.encode(texts), expected, atol=1e-4)
    rounded = rae.load(name).encode(texts)
    lengths = np.linalg.norm(rounded, axis=1) * np.linalg.norm(expected, axis=1)
    cosines = (rounded * expected).sum(axis=1) / lengths
    assert cosines.mean() > 0.998
    assert np.delete(cosines, texts.index(SPECIAL_TOKENS)).min() > 0.99
    # With its mask token, the multilingual model magnifies the least change of rounding.
    assert cosines.min() > 0.97
