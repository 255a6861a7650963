"""What the CPU does in each cycle of a call.

Verilator optimises the CPU's ports away, so this watches the registers that drive them.
"""

import hashlib

import numpy as np
from specimen import Specimen

_ALWAYS = (
    r"VexRiscv\.IBusCachedPlugin_fetchPc_pcReg",  # the cache hides most fetches from the bus
    r"VexRiscv\.IBusCachedPlugin_cache_io_mem_cmd_valid",
    r"VexRiscv\.IBusCachedPlugin_cache\.lineLoader_address",
    "ibus_ack",
    "dbus_ack",
)
_DATA_BUS = r"VexRiscv\.(dBus_cmd|dataCache_1_io_mem_cmd_s2mPipe)_r"  # without a cache, or with


def timing(specimen: Specimen, call, *, with_stored_data: bool = False):
    """Runs `call`, and returns the hardware's count of its cycles and a digest of the CPU's."""
    fields = ["Valid", "Data_wr", "Data_size", "Data_address"] + ["Data_data"] * with_stored_data
    patterns = [*_ALWAYS, *(_DATA_BUS + field for field in fields)]
    watched = [specimen.model.find(pattern)[0] for pattern in patterns]
    specimen.options["watched"], specimen.record = watched, b""
    call()

    records = np.frombuffer(specimen.record, [("", f"u{variable.size}") for variable in watched])
    trace = np.array([records[name] for name in records.dtype.names], np.uint32)
    assert np.ptp(trace, axis=1).all(), "a variable that never changes shows nothing"
    valid, *access = trace[len(_ALWAYS) :]
    for wire in access:
        wire *= valid  # between accesses they hold whatever the ALU made last
    return specimen.device.last_timing, hashlib.sha256(trace.tobytes()).hexdigest()
