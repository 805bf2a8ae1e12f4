"""A sentence embedding model in ONNX form, from a folder or the Hugging Face hub."""

import os
import re
from hashlib import file_digest
from pathlib import Path
from typing import Final

# Both libraries read these as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import huggingface_hub
import numpy as np
import onnxruntime
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from tokenizers import Tokenizer, Truncation

from common.errors import InputError, ObservatoryError

Vector = np.ndarray[tuple[int, ...], np.dtype[np.float32]]
_TOKENIZER: Final = "tokenizer.json"
_WEIGHTS: Final = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_MAX_TOKENS: Final = 128


class Embedder:
    def __init__(self, model: str) -> None:
        """`model` is a folder if there is one of that name, and otherwise a name on the hub."""
        folder = Path(model).expanduser()
        tokenizer, weights = model_files(model)
        # The name is published, and a path on the operator's machine should not be.
        self.name = folder.resolve().name if folder.is_dir() else model
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # for texts this short, more threads only spin
        options.log_severity_level = 4
        try:
            self.digest = "".join(map(_digest, (tokenizer, weights)))
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [item.name for item in self._session.get_inputs()]
            self.embed("a trial")
        except Exception as error:  # both libraries raise plain exceptions
            raise InputError(f"{model} is not a usable embedding model: {error}") from None

    def embed(self, text: str) -> Vector:
        """A unit vector. Never in batches, whose texts affect each other in a quantised model."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS))
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([offered[name]], dtype=np.int64) for name in self._inputs}
        output = self._session.run(None, inputs)[0][0]
        return unit(output.mean(axis=0) if output.ndim == 2 else output)


def unit(vector: Vector) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)


def model_files(model: str) -> tuple[Path, Path]:
    """The tokenizer and the weights, downloaded if need be."""
    folder = Path(model).expanduser()
    return _in_folder(folder) if folder.is_dir() else _from_hub(model)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise InputError(f"{folder} must hold {_TOKENIZER} and one of {', '.join(_WEIGHTS)}")
    return folder / _TOKENIZER, weights


def _from_hub(model: str) -> tuple[Path, Path]:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
        raise InputError(f"the model {model!r} is neither a folder nor a name such as owner/model")
    # What was downloaded once is used from then on, so labels do not change by themselves.
    for offline in (True, False):
        tokenizer = _download(model, _TOKENIZER, offline)
        found = (_download(model, name, offline) for name in _WEIGHTS)
        if tokenizer and (weights := next(filter(None, found), None)):
            return tokenizer, weights
    raise InputError(f"{model} on the Hugging Face hub has no {_TOKENIZER} or no ONNX weights")


def _download(model: str, file: str, offline: bool) -> Path | None:
    try:
        return Path(huggingface_hub.hf_hub_download(model, file, local_files_only=offline))
    except Exception as error:  # the hub's own, its HTTP library's, or the disk's
        absent = isinstance(error, EntryNotFoundError)
        if absent and (offline or not isinstance(error, LocalEntryNotFoundError)):
            return None
        cause = str(error).partition("\n")[0]
        raise ObservatoryError(
            f"cannot download {model} from the Hugging Face hub ({cause}); "
            "--model also takes a folder"
        ) from None
