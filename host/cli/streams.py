"""The inputs and outputs of one command. Each is a file or, named `-`, a standard stream."""

import io
import json
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from ..errors import InvalidInput
from ..formats import MAX_FILE_BYTES, Format
from ..reading import blaming, read_limited
from ..saving import NewFile, check_destination, saving
from .common import errors

STANDARD = "-"
_STDIN, _STDOUT = 0, 1
_CHUNK_BYTES = 1 << 15

_Decoded = TypeVar("_Decoded")


def describe(name: str) -> str:
    return "standard input" if name == STANDARD else name


def beside(name: str, suffix: str, given: str | None, option: str) -> str:
    """The file that `option` has `given`, or by default `name` with a suffix."""
    if given is None and name == STANDARD:
        raise InvalidInput(f"{option} is needed, since '-' has no {suffix} file beside it")
    return name + suffix if given is None else given


def check_inputs(names: Sequence[str]) -> None:
    if names.count(STANDARD) > 1:
        raise InvalidInput("only one input can be '-'")


def read(name: str, decode: Callable[[bytes], _Decoded]) -> _Decoded:
    """A short input."""
    with blaming(describe(name)), _open(name) as stream:
        return decode(read_limited(stream, MAX_FILE_BYTES))


@contextmanager
def message(name: str) -> Iterator[Iterator[bytes]]:
    """An input of any length, in chunks. A bar shows while they are drawn."""
    with blaming(describe(name)):
        stream = _open(name)
    progress = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        TransferSpeedColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal or stream.isatty(),
    )

    def chunks() -> Iterator[bytes]:
        task = progress.add_task("Reading", total=os.fstat(stream.fileno()).st_size or None)
        progress.start()
        with blaming(describe(name)):
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk
                progress.advance(task, len(chunk))

    with stream:
        try:
            yield chunks()
        finally:
            if progress.live.is_started:
                progress.stop()


def write_standard(data: bytes) -> None:
    """Fails with an error of ours: typer makes a broken pipe status 1, which is a verdict."""
    with blaming("standard output"), open(_STDOUT, "wb", closefd=False) as stream:
        stream.write(data)


def write_json(report: Mapping[str, object]) -> None:
    write_standard(f"{json.dumps(report)}\n".encode())


@dataclass(frozen=True)
class Output:
    name: str
    format: Format
    secret: bool = False

    @property
    def is_binary(self) -> bool:
        return self.format in (Format.RAW, Format.DER)


class Outputs:
    """Checked before the work starts, and written together when it is done."""

    def __init__(
        self, outputs: Mapping[str, Output], inputs: Sequence[str], *, force: bool, as_json: bool
    ) -> None:
        """`outputs` is by their fields in the JSON report."""
        self._outputs, self._force, self._as_json = outputs, force, as_json
        check_inputs(inputs)
        standard = [output for output in outputs.values() if output.name == STANDARD]
        if len(standard) > 1 and not as_json:
            raise InvalidInput("only one output can be '-', unless with --json")
        if standard and standard[0].is_binary and not as_json and os.isatty(_STDOUT):
            raise InvalidInput("binary output is not for a terminal: add --format hex, or redirect")

        taken = {_identity(name, _STDIN): "an input" for name in inputs}
        if standard or as_json:
            taken.setdefault(_identity(STANDARD, _STDOUT), "standard output")
        for output in outputs.values():
            if output.name != STANDARD:
                if (identity := _identity(output.name, _STDOUT)) in taken:
                    raise InvalidInput(f"{output.name}: this output is also {taken[identity]}")
                taken[identity] = "another output"
                check_destination(Path(output.name), force=force)

    def write(self, contents: Mapping[str, bytes], **report: object) -> None:
        """A content is in the report only if its output is `-`. Otherwise its file's name is."""
        files, shown = [], b""
        for field, output in self._outputs.items():
            data = contents[field]
            if output.name == STANDARD:
                shown = data
                report[field] = data.hex() if output.is_binary else data.decode().rstrip()
            else:
                files.append(NewFile(Path(output.name), data, output.secret))
                report[f"{field}_file"] = output.name
        with saving(files, force=self._force):
            if self._as_json:
                write_json(report)
            elif shown:
                write_standard(shown)


def _open(name: str) -> io.BufferedReader:
    return open(_STDIN, "rb", closefd=False) if name == STANDARD else open(name, "rb")


def _identity(name: str, descriptor: int) -> object:
    """Equal for any two names of one file, whether or not it exists yet."""
    with suppress(OSError):
        status = os.stat(descriptor if name == STANDARD else name)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return descriptor if name == STANDARD else os.path.realpath(name)
