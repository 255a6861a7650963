"""Folders of build results, each named by a digest of what it was made from."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

CACHE_VARIABLE = "PQCORE_CACHE"


def cache_root() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("pqcore")).resolve() / "sim"


def cached(stage: str, inputs: Iterable[str | bytes], make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills from `inputs`. It runs once, however many processes ask."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(hashlib.sha256(item.encode() if isinstance(item, str) else item).digest())
    folder = cache_root() / stage / digest.hexdigest()[:20]
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            # A folder gets its name only when complete, so a killed build is never a hit.
            draft = Path(tempfile.mkdtemp(prefix="draft-", dir=folder.parent))
            try:
                make(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder
