"""Save and load models as safetensors files, which hold only numbers: nothing is unpickled.

Format 1: the model's arrays under PyTorch's names, and the optimizer's under `optimizer/`. The
metadata has `chalkgrad_format`, `training` (JSON) and `checksum` (a CRC-32 of all the rest).
For a model of a table, `training` also has the table's encoding and the model's layers.
"""

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import safetensors.numpy

from autograd.ops import Array
from nn import state
from nn.containers import Sequential
from nn.data.tables.encoding import Encoding
from nn.files import replacing
from nn.module import Module
from nn.optim import Optimizer
from nn.optim.lr_scheduler import LRScheduler
from nn.randomness import generator

FORMAT = 1
_OPTIMIZER = "optimizer/"
_NUMPY_HAS = {"BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "F32", "F64"}

_Training = dict[str, Mapping[str, Any]]
"""The "optimizer", the "scheduler", the "random" numbers and the "table", as JSON holds them."""


def save(
    model: Module,
    path: str | os.PathLike[str],
    optimizer: Optimizer | None = None,
    scheduler: LRScheduler | None = None,
    *,
    encoding: Encoding | None = None,
) -> None:
    """Write the model's weights. With `optimizer`, write all that is needed to resume the run.

    With a table's `encoding`, the model can later answer for new rows. The file is replaced in one
    step, so a crash leaves the old one whole.
    """
    _check_model(model, "save")
    if optimizer is None and scheduler is not None:
        optimizer = scheduler.optimizer  # it holds the rate
    arrays = model.state_dict()
    for name in arrays:
        _check_name(name)
    training: _Training = {}
    if optimizer is not None:
        settings = optimizer.state_dict()
        arrays |= {_OPTIMIZER + name: array for name, array in settings.pop("memory").items()}
        training = {"optimizer": settings, "random": generator().bit_generator.state}
    if scheduler is not None:
        training["scheduler"] = scheduler.state_dict()
    if encoding is not None:
        training["table"] = _table_part(model, encoding)
    for name, part in training.items():
        _check_plain(name, part)
    arrays = {name: _storable(name, array) for name, array in arrays.items()}
    text = json.dumps(training)
    metadata = {
        "chalkgrad_format": str(FORMAT),
        "training": text,
        "checksum": _checksum(arrays, text),
    }
    with replacing(Path(path)) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, metadata))


def load(
    model: Module,
    path: str | os.PathLike[str],
    optimizer: Optimizer | None = None,
    scheduler: LRScheduler | None = None,
    *,
    strict: bool = True,
    skip: str | Iterable[str] = (),
) -> state.Unmatched:
    """Fill the model from a file. With `optimizer`, resume the run, random numbers included.

    `skip` names layers to leave as they are, such as a new last layer. `strict=False` leaves out
    whatever only one side has. If the file is damaged or does not fit, nothing changes.
    """
    _check_model(model, "load")
    if optimizer is None and scheduler is not None:
        optimizer = scheduler.optimizer
    arrays, training = _read(Path(path).expanduser())
    remembered = [name for name in arrays if name.startswith(_OPTIMIZER)]
    memory = {name.removeprefix(_OPTIMIZER): arrays.pop(name) for name in remembered}
    nodes = model.named_state()
    for layer in [skip] if isinstance(skip, str) else skip:
        names = {name for name in (*nodes, *arrays) if f"{name}.".startswith(f"{layer}.")}
        if not names:
            raise ValueError(f"There is no {layer!r} to skip, in the model or in {path}.")
        nodes = {name: node for name, node in nodes.items() if name not in names}
        arrays = {name: array for name, array in arrays.items() if name not in names}
    schedule = scheduler.state_dict() if scheduler else {}
    try:
        updates, unmatched = state.matched(nodes, arrays, strict)
    except ValueError as error:
        advice = "To leave a layer out, name it in skip=."
        raise ValueError(f"Cannot load {path}. {error} {advice}") from None
    try:
        if scheduler is not None:
            scheduler.load_state_dict(_part(training, "scheduler"))
        if optimizer is not None:
            optimizer.load_state_dict({**_part(training, "optimizer"), "memory": memory})
    except (ValueError, TypeError) as error:
        if scheduler is not None:
            scheduler.load_state_dict(schedule)
        advice = "For the weights alone, write nn.load(model, path)."
        raise ValueError(f"Cannot resume from {path}. {error} {advice}") from None
    state.assign(updates)
    if optimizer is not None:
        optimizer.zero_grad()
        generator().bit_generator.state = training["random"]
    return unmatched


def load_encoding(path: str | os.PathLike[str]) -> Encoding:
    """The encoding of the table that a saved model was trained on."""
    return Encoding.from_json(_saved_table(path))


def saved_layers(path: str | os.PathLike[str]) -> list[str]:
    """The layers of a model that was saved with an encoding, each as it describes itself."""
    return list(_saved_table(path)["layers"])


def _table_part(model: Module, encoding: Encoding) -> dict[str, object]:
    if not isinstance(encoding, Encoding):
        raise TypeError(f"encoding= takes a table's .encoding, not a {type(encoding).__name__}.")
    layers = list(model) if type(model) is Sequential else [model]
    return encoding.to_json() | {"layers": [layer.describe() for layer in layers]}


def _saved_table(path: str | os.PathLike[str]) -> Mapping[str, Any]:
    _, training = _read(Path(path).expanduser())
    if "table" not in training:
        raise ValueError(
            f"{path} does not say how to read a table. Train with chalkgrad train FILE --target "
            "NAME, or save with nn.save(model, path, encoding=table.encoding)."
        )
    return training["table"]


def _check_model(model: object, verb: str) -> None:
    if not isinstance(model, Module):
        raise TypeError(
            f"nn.{verb} takes the model itself, then the path, not a {type(model).__name__}."
        )


def _check_name(name: str) -> None:
    is_text = name.encode(errors="replace").decode() == name
    if name == "__metadata__" or name.startswith(_OPTIMIZER) or not is_text:
        raise ValueError(
            f"Cannot save an array under the name {name!r}. A name has to be valid Unicode, and "
            f"the file keeps __metadata__ and {_OPTIMIZER}... for itself. Rename it."
        )


def _check_plain(name: str, value: object) -> None:
    """Refuse what JSON cannot hold, or would change: it turns the key 3 into "3"."""
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        for key, part in value.items():
            _check_plain(f"{name}.{key}", part)
    elif isinstance(value, (list, tuple)):
        for part in value:
            _check_plain(name, part)
    elif not isinstance(value, (str, int, float, NoneType)):
        raise TypeError(
            f"Cannot save {name}, which has {repr(value)[:60]}. The file holds Python's numbers "
            "and text, and lists and dicts of them with text for keys. Keep it in such a form, or "
            "convert it in state_dict() and load_state_dict()."
        )


def _storable(name: str, array: Array) -> Array:
    """The array as it will be read back, so that the checksum is the same then."""
    if array.dtype.kind not in "fiub" or array.dtype.itemsize > 8:
        raise TypeError(
            f"Cannot save {name}: safetensors has no {array.dtype}. Make it float64 or narrower."
        )
    return np.asarray(array, f"{array.dtype.kind}{array.dtype.itemsize}", order="C")


def _part(training: _Training, name: str) -> Mapping[str, object]:
    if name not in training:
        raise ValueError(f"It was saved without its {name}.")
    return training[name]


def _read(path: Path) -> tuple[dict[str, Array], _Training]:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        metadata, arrays = _contents(path)
    except safetensors.SafetensorError as error:
        raise ValueError(
            f"{path} is damaged, or is not a safetensors file ({error}). From PyTorch, write the "
            "weights with safetensors.torch.save_model, not torch.save."
        ) from None
    version = metadata.get("chalkgrad_format", "")
    if not version and not metadata.keys() >= {"checksum", "training"}:
        return arrays, {}  # another library wrote it
    if version.isdecimal() and int(version) > FORMAT:
        raise ValueError(
            f"{path} has format {version}, and this chalkgrad reads format {FORMAT}. Upgrade it."
        )
    checksum = _checksum(arrays, metadata.get("training", ""))
    if version != str(FORMAT) or metadata.get("checksum") != checksum:
        raise ValueError(f"{path} is damaged: its contents do not match their checksum.")
    return arrays, json.loads(metadata["training"])


def _contents(path: Path) -> tuple[dict[str, str], dict[str, Array]]:
    with safetensors.safe_open(path, "numpy") as file:
        metadata, names = file.metadata() or {}, file.keys()
        dtypes = {name: file.get_slice(name).get_dtype() for name in names}
        for name, dtype in dtypes.items():
            if dtype not in _NUMPY_HAS and dtype != "BF16":
                raise ValueError(
                    f"Cannot load {path}: {name} has the dtype {dtype}, which a Tensor cannot "
                    "take. Save it as float32: in PyTorch, call model.float() first."
                )
        arrays = {name: file.get_tensor(name) for name in names if dtypes[name] in _NUMPY_HAS}
    if "BF16" in dtypes.values():  # numpy has no bfloat16, which is the upper half of a float32
        for name, raw in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
            if raw["dtype"] == "BF16":
                bits = np.frombuffer(raw["data"], "<u2").astype(np.uint32) << 16
                arrays[name] = bits.view(np.float32).reshape(raw["shape"])
    return metadata, arrays


def _checksum(arrays: Mapping[str, Array], training: str) -> str:
    total = zlib.crc32(training.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        total = zlib.crc32(array.ravel().data, total)
    return f"{total:08x}"
