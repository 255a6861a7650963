"""Writes a set of files: each one whole, and all of them or none."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InvalidInput
from .reading import blaming


@dataclass(frozen=True)
class NewFile:
    path: Path
    data: bytes = field(repr=False)
    secret: bool  # for its owner's eyes only


def check_destination(path: Path, *, force: bool) -> None:
    """Refuses early, and by name, what `saving` would refuse."""
    if not path.parent.is_dir():
        raise InvalidInput(f"{path}: there is no folder {path.parent}")
    if not os.path.lexists(path):
        return
    if not stat.S_ISREG(path.lstat().st_mode):
        raise InvalidInput(f"{path}: a folder, link or device is never replaced")
    if not force:
        raise InvalidInput(f"{path}: the file exists, and only --force replaces it")


@contextmanager
def saving(files: Iterable[NewFile], *, force: bool = False) -> Iterator[None]:
    """Puts the files in place. If that or the block fails, everything is put back as it was."""
    with ExitStack() as scratch, ExitStack() as undo:
        for file in files:
            check_destination(file.path, force=force)
            with blaming(file.path):
                _place(file, force, scratch, undo)
        yield
        undo.pop_all()


def _place(file: NewFile, force: bool, scratch: ExitStack, undo: ExitStack) -> None:
    draft = _scratch_name(file.path, scratch)
    mode = 0o600 if file.secret else 0o666
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
        stream.write(file.data)
        stream.flush()
        os.fsync(stream.fileno())
    if force and file.path.exists():
        former = _scratch_name(file.path, scratch)
        former.hardlink_to(file.path)
        draft.replace(file.path)
        undo.callback(former.replace, file.path)
    else:
        file.path.hardlink_to(draft)  # unlike a rename, fails if the name has been taken meanwhile
        undo.callback(file.path.unlink)


def _scratch_name(beside: Path, scratch: ExitStack) -> Path:
    path = beside.with_name(f".pqcore-{secrets.token_hex(8)}")
    scratch.callback(path.unlink, missing_ok=True)
    return path
