import os

import pytest

from pqcore.host import InvalidInput
from pqcore.host.saving import NewFile, saving


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_secret_is_never_readable_by_others_or_seen_in_part(tmp_path, monkeypatch):
    path, seen = tmp_path / "key", []
    path.write_bytes(b"old")
    path.chmod(0o666)
    monkeypatch.setattr(
        os, "fsync", lambda draft: seen.append((os.stat(draft).st_mode & 0o777, path.read_bytes()))
    )
    with saving([NewFile(path, b"new", secret=True)], force=True):
        pass
    assert seen == [(0o600, b"old")]
    assert (contents(tmp_path), path.stat().st_mode & 0o777) == ({"key": b"new"}, 0o600)


def test_a_file_that_appears_after_the_check_is_kept(tmp_path, monkeypatch):
    first, second = (NewFile(tmp_path / name, b"ours", secret=True) for name in "ab")
    monkeypatch.setattr(os, "fsync", lambda _: first.path.exists() and second.path.touch())
    with pytest.raises(InvalidInput, match="b: File exists"), saving([first, second]):
        pass
    assert contents(tmp_path) == {"b": b""}


def test_an_interruption_puts_back_what_was_replaced(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    files = [NewFile(tmp_path / name, b"new", secret=False) for name in "ab"]
    with pytest.raises(KeyboardInterrupt), saving(files, force=True):
        assert (tmp_path / "a").read_bytes() == b"new"
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": b"old"}
