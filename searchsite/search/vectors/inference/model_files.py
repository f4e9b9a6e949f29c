"""Where a model's files are: in a folder that the operator names, or fetched once into the home."""

import json
import logging
import re
from pathlib import Path
from typing import Any

from searchsite.process import home
from searchsite.search.vectors.encoders import NoModelError

SAFETENSORS = "model.safetensors"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx", SAFETENSORS)
CONFIG, TOKENIZER, SENTENCEPIECE = "config.json", "tokenizer.json", "sentencepiece.bpe.model"
MODULES, POOLING, PROMPTS = "modules.json", "1_Pooling/config.json", "config_sentence_transformers.json"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# The models that were measured, each with its commit and its weights.
PINNED = {
    "ibm-granite/granite-embedding-107m-multilingual": ("d6cffd338414d6a1c1f5decfad5fec62eebc90d5", SAFETENSORS),
    "cross-encoder/ms-marco-MiniLM-L6-v2": ("233902d25c440f23af6f7d6e94d2946bac0bee0a", SAFETENSORS),
    "Xenova/all-MiniLM-L6-v2": ("751bff37182d3f1213fa05d7196b954e230abad9", WEIGHTS[0]),
}


def weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def settings_in(path: Path) -> Any:
    """Empty if the model has no such file."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def folder_of(model: str, *, fetch: bool, setting: str = "ORBWEAVE_EMBEDDINGS") -> Path:
    """`setting` is the one that names the model, for messages."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and HUB_NAME.fullmatch(model):
        folder = home.folder("models") / model.replace("/", "--")
        if fetch and not weights_in(folder):
            _download(model, folder, setting)
    if not folder.is_dir():
        raise NoModelError(f"there is no model at {model}: check {setting}")
    if not weights_in(folder) or not (folder / TOKENIZER).is_file():
        raise NoModelError(f"the model {model} needs the files {TOKENIZER}, and model.onnx or {SAFETENSORS}")
    return folder


def _download(model: str, folder: Path, setting: str) -> None:
    import huggingface_hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    revision, weights = PINNED.get(model, (None, ""))
    try:
        files = huggingface_hub.list_repo_files(model, revision=revision)
        weights = weights or next((name for name in WEIGHTS if name in files), "")
        # The weights come last, so that a download that was cut off is never taken for a whole one.
        for name in (CONFIG, TOKENIZER, SENTENCEPIECE, MODULES, POOLING, PROMPTS, f"{weights}_data", weights):
            if name in files:
                huggingface_hub.hf_hub_download(model, name, revision=revision, local_dir=folder)
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise NoModelError(
            f"the model {model} could not be fetched from Hugging Face ({type(error).__name__}): copy its files into"
            f" a folder, and name that in {setting}"
        ) from None
