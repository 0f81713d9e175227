"""all-MiniLM-L6-v2 in ONNX Runtime, OpenVINO and CTranslate2, each from raw text.

All tokenize with the tokenizers library on every core, and sort by length so that they pad little.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256

# The variants of each runtime.
VARIANTS = {
    # Its own optimiser's fused graph, quantised; or the int8 file that is published.
    "ONNX Runtime": ("int8-fused", "int8-published"),
    # Quantised by NNCF, with calibration; int8 weights alone; or the processor's best float.
    "OpenVINO": ("int8-static", "int8-weights", "float"),
    # Its products come from oneDNN or MKL.
    "CTranslate2": ("int8", "int8-mkl"),
}

# Or these libraries would report their use to their makers.
os.environ.update(CI="true", NNCF_CI="1", ORT_DISABLE_TELEMETRY="1")

Encode = Callable[[Sequence[str]], np.ndarray]
_Network = Callable[[np.ndarray, np.ndarray], np.ndarray]  # padded ids and mask, to tokens' states


class Setting(NamedTuple):
    """One way to run a peer."""

    runtime: str
    variant: str
    streams: int  # batches that run at once
    threads: int  # for each of them
    batch_tokens: int = 512  # with padding


def open_peer(setting: Setting, folder: Path) -> Encode:
    """A function from texts to unit vectors. `prepare` must have put its model in `folder`."""
    tokenizer = _tokenizer()
    opener = {"ONNX Runtime": _onnx_runtime, "OpenVINO": _openvino, "CTranslate2": _ctranslate2}
    network = opener[setting.runtime](setting, folder)
    streams = ThreadPoolExecutor(setting.streams)

    def encode_batch(sentences: list[list[int]]) -> np.ndarray:
        ids, mask = _padded(sentences)
        sums = np.einsum("stw,st->sw", network(ids, mask), mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def encode(texts: Sequence[str]) -> np.ndarray:
        if len(texts) == 1:
            return encode_batch([tokenizer.encode(texts[0]).ids])
        sentences = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts))]
        order = np.argsort([-len(ids) for ids in sentences], kind="stable")
        batches = _batches([sentences[row] for row in order], setting.batch_tokens)
        vectors = np.concatenate(list(streams.map(encode_batch, batches)))
        return vectors[np.argsort(order)]

    return encode


def onnx_runtime_int8(folder: Path, cores: int | None = None, *, queries: bool = False) -> Encode:
    """MiniLM as benchmarks/pretrained.py finds ONNX Runtime fastest: for files, or lone queries."""
    from pytreerae.threads import available_cores  # which no peer's own process should load

    cores = cores or available_cores()
    if not queries:
        return open_peer(Setting("ONNX Runtime", "int8-published", cores, threads=1), folder)
    prepare("ONNX Runtime", folder)
    return open_peer(Setting("ONNX Runtime", "int8-fused", streams=1, threads=cores), folder)


def prepare(runtime: str, folder: Path, calibration: Sequence[str] = ()) -> None:
    """Converts the model for a runtime, unless `folder` has it. OpenVINO calibrates on texts."""
    done = folder / f"{runtime}.prepared"
    if done.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    if runtime == "ONNX Runtime":
        _prepare_onnx_runtime(folder)
    elif runtime == "OpenVINO":
        _prepare_openvino(folder, calibration)
    else:
        _prepare_ctranslate2(folder)
    done.touch()


def _download(model: str, file: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, file)
    return cached if isinstance(cached, str) else hf_hub_download(model, file)


def _tokenizer():
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


def _batches(longest_first: list[list[int]], tokens: int) -> list[list[list[int]]]:
    batches = []
    start = 0
    while start < len(longest_first):
        count = max(1, tokens // len(longest_first[start]))
        batches.append(longest_first[start : start + count])
        start += count
    return batches


def _padded(longest_first: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The ids, and a mask that is 1 where they are no padding."""
    ids = np.zeros((len(longest_first), len(longest_first[0])), np.int64)
    mask = np.zeros_like(ids)
    for row, sentence in enumerate(longest_first):
        ids[row, : len(sentence)] = sentence
        mask[row, : len(sentence)] = 1
    return ids, mask


def _inputs(ids: np.ndarray, mask: np.ndarray) -> dict[str, np.ndarray]:
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def _prepare_onnx_runtime(folder: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    source = _download(ONNX_MODEL, "onnx/model.onnx")
    fused = optimize_model(source, "bert", num_heads=12, hidden_size=384, opt_level=1)
    fused.save_model_to_file(str(folder / "fused.onnx"))
    quantize_dynamic(
        folder / "fused.onnx",
        folder / "int8-fused.onnx",
        per_channel=True,
        reduce_range=True,  # or its sums saturate without VNNI
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def _onnx_runtime(setting: Setting, folder: Path) -> _Network:
    import onnxruntime

    published = {"int8-published": "onnx/model_quantized.onnx", "float32": "onnx/model.onnx"}
    if setting.variant in published:
        path = _download(ONNX_MODEL, published[setting.variant])
    else:
        path = str(folder / f"{setting.variant}.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setting.threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda ids, mask: session.run(None, _inputs(ids, mask))[0]


def _prepare_openvino(folder: Path, calibration: Sequence[str]) -> None:
    import nncf
    import openvino

    def read_model():
        return openvino.Core().read_model(_download(ONNX_MODEL, "onnx/model.onnx"))

    encodings = _tokenizer().encode_batch_fast(list(calibration))
    examples = nncf.Dataset([_inputs(*_padded([encoding.ids])) for encoding in encodings])
    models = {
        "float": read_model(),
        "int8-weights": nncf.compress_weights(read_model()),
        "int8-static": nncf.quantize(
            read_model(),
            examples,
            model_type=nncf.ModelType.TRANSFORMER,
            subset_size=len(calibration),
        ),
    }
    for variant, model in models.items():
        openvino.save_model(model, folder / f"{variant}.xml", compress_to_fp16=False)


def _openvino(setting: Setting, folder: Path) -> _Network:
    import openvino

    properties = {
        "PERFORMANCE_HINT": "THROUGHPUT" if setting.streams > 1 else "LATENCY",
        "NUM_STREAMS": setting.streams,
        "INFERENCE_NUM_THREADS": setting.streams * setting.threads,
        "ENABLE_HYPER_THREADING": True,
    }
    model = openvino.Core().compile_model(folder / f"{setting.variant}.xml", "CPU", properties)
    stream = threading.local()

    def network(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        if not hasattr(stream, "request"):
            stream.request = model.create_infer_request()
        return stream.request.infer(_inputs(ids, mask), share_inputs=True, share_outputs=True)[0]

    return network


def _prepare_ctranslate2(folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(MODEL).convert(
        str(folder / "ctranslate2"), quantization="int8", force=True
    )


def _ctranslate2(setting: Setting, folder: Path) -> _Network:
    os.environ["CT2_USE_MKL"] = str(int(setting.variant == "int8-mkl"))
    os.environ["CT2_USE_EXPERIMENTAL_PACKED_GEMM"] = os.environ["CT2_USE_MKL"]
    # Its converters would import these if they could, and the memory would count against it.
    sys.modules.update(dict.fromkeys({"torch", "transformers"} - set(sys.modules)))
    import ctranslate2

    encoder = ctranslate2.Encoder(
        str(folder / "ctranslate2"),
        compute_type="int8",
        inter_threads=setting.streams,
        intra_threads=setting.threads,
    )

    def network(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        lengths = mask.sum(axis=1)
        sentences = [row[:length].tolist() for row, length in zip(ids, lengths, strict=True)]
        return np.array(encoder.forward_batch(sentences).last_hidden_state)

    return network
