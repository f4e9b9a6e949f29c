"""Where an ONNX model's files are: in a folder that the operator names, or fetched once into the home."""

import logging
import re
from pathlib import Path

from searchsite.process import home
from searchsite.search.vectors.encoders import NoModelError

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the fastest first
TOKENIZER, POOLING, PROMPTS = "tokenizer.json", "1_Pooling/config.json", "config_sentence_transformers.json"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def folder_of(model: str, *, fetch: bool) -> Path:
    folder = Path(model).expanduser()
    if not folder.is_dir() and HUB_NAME.fullmatch(model):
        folder = home.folder("models") / model.replace("/", "--")
        if fetch and not weights_in(folder):
            _download(model, folder)
    if not folder.is_dir():
        raise NoModelError(f"there is no model at {model}: ORBWEAVE_EMBEDDINGS takes a name, a folder, a URL or off")
    if not weights_in(folder) or not (folder / TOKENIZER).is_file():
        raise NoModelError(f"the model {model} needs the files model.onnx and {TOKENIZER}")
    return folder


def _download(model: str, folder: Path) -> None:
    import huggingface_hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        files = huggingface_hub.list_repo_files(model)
        weights = next((name for name in WEIGHTS if name in files), "")
        # The weights come last, so that a download that was cut off is never taken for a whole one.
        for name in (TOKENIZER, POOLING, PROMPTS, f"{weights}_data", weights):
            if name in files:
                huggingface_hub.hf_hub_download(model, name, local_dir=folder)
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise NoModelError(
            f"the model {model} could not be fetched from Hugging Face ({type(error).__name__}): copy its files into"
            " a folder, and name that in ORBWEAVE_EMBEDDINGS"
        ) from None
