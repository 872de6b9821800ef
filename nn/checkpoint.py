"""Save and load models as safetensors files, which hold only numbers: nothing is unpickled.

Format 1: the model's arrays under PyTorch's names, and the optimizer's under `optimizer/`. The
metadata has `chalkgrad_format`, `training` (JSON) and `checksum` (a CRC-32 of all the rest).
"""

import json
import os
import uuid
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nn import state
from nn.module import Module
from nn.optim import Optimizer
from nn.optim.lr_scheduler import LRScheduler
from nn.randomness import generator

FORMAT = 1
_OPTIMIZER = "optimizer/"


def save(
    model: Module,
    path: str | os.PathLike[str],
    optimizer: Optimizer | None = None,
    scheduler: LRScheduler | None = None,
) -> None:
    """Write the model's weights. With `optimizer`, write all that is needed to resume the run.

    The file is replaced in one step, so a crash leaves the old one whole.
    """
    import safetensors.numpy

    _check_model(model, "save")
    optimizer = optimizer or (scheduler.optimizer if scheduler else None)  # it holds the rate
    arrays, training = model.state_dict(), {}
    if optimizer is not None:
        training = {"optimizer": optimizer.state_dict(), "random": generator().bit_generator.state}
        memory: Any = training["optimizer"]
        arrays |= {_OPTIMIZER + name: array for name, array in memory.pop("memory").items()}
    if scheduler is not None:
        training["scheduler"] = scheduler.state_dict()
    text = json.dumps(training)
    metadata = {
        "chalkgrad_format": str(FORMAT),
        "training": text,
        "checksum": _checksum(arrays, text),
    }
    _replace(Path(path).expanduser().resolve(), safetensors.numpy.save(arrays, metadata))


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
    optimizer = optimizer or (scheduler.optimizer if scheduler else None)
    arrays, training = _read(Path(path).expanduser())
    memory = {
        n.removeprefix(_OPTIMIZER): arrays.pop(n) for n in list(arrays) if n.startswith(_OPTIMIZER)
    }
    nodes = model._state()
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
            optimizer.load_state_dict(_part(training, "optimizer") | {"memory": memory})
    except ValueError as error:
        if scheduler is not None:
            scheduler.load_state_dict(schedule)
        advice = "For the weights alone, write nn.load(model, path)."
        raise ValueError(f"Cannot resume from {path}. {error} {advice}") from None
    state.assign(updates)
    if optimizer is not None:
        optimizer.zero_grad()
        generator().bit_generator.state = training["random"]
    return unmatched


def _check_model(model: object, verb: str) -> None:
    if not isinstance(model, Module):
        raise TypeError(
            f"nn.{verb} takes the model itself, then the path, not a {type(model).__name__}."
        )


def _part(training: Mapping[str, Any], name: str) -> Any:
    if name not in training:
        raise ValueError(f"It was saved without its {name}.")
    return training[name]


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    import safetensors

    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a safetensors file that numpy can read ({error}). From "
            "PyTorch, write float32 weights with safetensors.torch.save_file, not torch.save."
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


def _checksum(arrays: Mapping[str, Any], training: str) -> str:
    total = zlib.crc32(training.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(
            array.ravel(), zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        )
    return f"{total:08x}"


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
