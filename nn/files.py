"""Writing a file so that Ctrl-C, an error or a crash never leaves half of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write to, which takes the place of `path` in one step if all goes well."""
    target = path.expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write the file {path}: there is a folder of that name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp{path.suffix[:10]}")
    try:
        with draft.open("xb") as file:
            mode = (target if target.exists() else draft).stat().st_mode
            draft.chmod(0o600)  # private until it is whole, in case the target is
            yield draft
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
