"""A masked language model as a critic, with tiny ones of random weights."""

import pytest

from pytreerae.errors import Error
from pytreerae.tasks.paraphrase.masked_critic import masked_critic

torch = pytest.importorskip("torch", reason="needs the extra `critic`")
transformers = pytest.importorskip("transformers", reason="needs the extra `critic`")

TOKENS = "[PAD] [UNK] [CLS] [SEP] [MASK] a big large dog".split()


def saved(network_class, folder):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(TOKENS),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
    )
    network = network_class(config).eval()
    network.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(TOKENS))
    return network


def test_a_gain_is_the_log_ratio_of_two_words_at_the_mask(tmp_path):
    network = saved(transformers.BertForMaskedLM, tmp_path)
    ids = torch.tensor([[TOKENS.index(token) for token in "[CLS] a [MASK] dog [SEP]".split()]])
    logits = network(ids).logits[0, 2].tolist()
    expected = logits[TOKENS.index("large")] - logits[TOKENS.index("big")]
    critic = masked_critic(str(tmp_path), threads=1)
    gains = critic(["a", "big", "dog"], [(1, 2, ["large"]), (1, 2, ["big"])])
    assert gains == pytest.approx([expected, 0], abs=1e-5)
    assert abs(expected) > 1e-3


def test_a_model_with_no_head_for_masks_is_refused(tmp_path):
    saved(transformers.BertModel, tmp_path)
    with pytest.raises(Error, match="no masked language model"):
        masked_critic(str(tmp_path), threads=1)
