"""A simulated device that can be rewound, interrupted at a chosen cycle, and looked into."""

import csv
import struct
from contextlib import contextmanager

import pytest
from lockstep import Lockstep

from pqcore.engine.registers import ENGINE_BANK
from pqcore.host import Device
from pqcore.link.frames import RAW_HEADER, Frame, Kind, RawCommand, take_frame
from pqcore.requests import Reply, Request
from pqcore.sim.image import build_image
from pqcore.soc.memory_map import RESET_CSR
from pqcore.soc.profiles import Build

_LONGEST_CYCLES = 200_000_000


class Interrupted(Exception):
    pass


class Specimen:
    """Stands in for `device`'s link, with none of a real one's clocks or random sequences."""

    def __init__(self, build: Build) -> None:
        self.build, self.image = build, build_image(build)
        self.model = Lockstep(self.image)
        self._start_afresh()
        self.run()
        self.unseeded = self.model.dump()
        self.device = Device(self)
        self.seeded = self.model.dump()

    def _start_afresh(self) -> None:
        self.options = {}  # for Lockstep.run
        self.record = b""  # of the variables that those options watch
        self._sequence = None  # while the link is not known to be open
        self._interruption = None

    def rewind(self, state=None, **options) -> None:
        """Goes back to a dump; by default, to just after `device` was opened."""
        self.model.load(self.seeded if state is None else state)
        self._start_afresh()
        self.options = options

    def close(self) -> None:
        self.model.close()

    def run(self, data: bytes = b"", cycles: int | None = None, **options) -> bytes:
        """Runs until the SoC is idle, or for `cycles`, after which it must still be at work."""
        limit = _LONGEST_CYCLES if cycles is None else cycles
        output, record, idle = self.model.run(data, limit, **self.options, **options)
        assert idle == (cycles is None), "the SoC is idle" if idle else "the SoC hangs"
        self.record += record
        return output

    def frame(self, request: bytes) -> bytes:
        """The bytes on the wire for the next request."""
        if self._sequence is None:
            self._sequence = 0
            self.run(Frame(Kind.OPEN, 0).encode())
        self._sequence += 1
        return Frame(Kind.REQUEST, self._sequence, request).encode()

    def exchange(self, request: bytes) -> bytes:
        output = self.run(self.frame(request), self._interruption)
        if self._interruption is not None:
            raise Interrupted
        return take_frame(bytearray(output)).payload

    def ask(self, request: Request) -> Reply:
        """Unlike `device`, this never seeds the generator."""
        return Reply.decode(self.exchange(request.encode()))

    @contextmanager
    def interrupted(self, cycles: int):
        """The block's first request gets this long after its last byte, and no more."""
        self._interruption = cycles
        with pytest.raises(Interrupted):
            yield
        self._interruption = None

    # Each of these three gives bytes for `run`.

    def closing(self) -> bytes:
        self._sequence = None
        return Frame(Kind.CLOSE, 0).encode()

    def _writing(self, address: int, word: int) -> bytes:
        command = RAW_HEADER.pack(RawCommand.WRITE, 1, address // 4) + struct.pack(">I", word)
        return self.closing() + command

    def zeroizing(self) -> bytes:
        rows = csv.reader(self.image.csr_csv.read_text().splitlines())
        address = next(int(row[2], 16) for row in rows if row[1:2] == ["pq_engine_control"])
        control = next(register for register in ENGINE_BANK if register.name == "control")
        return self._writing(address, 1 << [f.name for f in control.fields].index("zeroize"))

    def zeroize(self) -> None:
        self.run(self.zeroizing())

    def reset(self, cycles: int | None = None) -> None:
        self.run(self._writing(RESET_CSR, 1), cycles)
