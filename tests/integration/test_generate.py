"""What `pqcore generate` writes, driven by a CPU and test benches that know nothing of LiteX."""

import re
from pathlib import Path

import pytest
import pythondata_cpu_picorv32
from rtl import EXAMPLE, verilate
from typer.testing import CliRunner

from pqcore.commands import Kind
from pqcore.host import Error
from pqcore.host.cli import app
from pqcore.host.oracles import KEMS
from pqcore.soc.firmware import TRIPLE
from pqcore.soc.profiles import Build
from pqcore.soc.tools import run_tool

HERE = Path(__file__).parent
PICORV32 = Path(pythondata_cpu_picorv32.data_location, "picorv32.v")
BUILD = Build("compact", ("ml-kem",))
BASE = 0x4000_0000
CSRS = BASE + 0x40_0000


def generate(folder, *options):
    arguments = ["generate", str(folder), "--profile", "compact", "--schemes", "ml-kem", *options]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    return folder


@pytest.mark.parametrize("bus", ["wishbone", "axi-lite"])
def test_the_library_runs_against_the_core(tmp_path, rng, bus):
    core = generate(tmp_path / "core", "--bus", bus, "--base", hex(BASE))
    seed, coins = rng.randbytes(64), rng.randbytes(32)
    run_tool(
        f"{TRIPLE}-gcc",
        *("-march=rv32i", "-mabi=ilp32", "-O2", "-Wall", "-Werror", "-ffreestanding", "-nostdlib"),
        *(f"-I{core}/include", f"-I{core}/src"),
        f"-DSEED_AND_COINS={','.join(map(str, seed + coins))}",
        *(EXAMPLE / "start.c", HERE / "core_program.c", *core.glob("src/*.c")),
        *("-lgcc", "-T", EXAMPLE / "link.ld"),
        cwd=tmp_path,
    )
    run_tool(f"{TRIPLE}-objcopy", "-Overilog", "a.out", "program.hex", cwd=tmp_path)
    defines = ["-DAXI"] if bus == "axi-lite" else []
    bench = verilate([HERE / "core_bench.v", PICORV32, core / "pqcore.v"], *defines)
    printed = bytes.fromhex(run_tool(str(bench), cwd=tmp_path).splitlines()[0])

    oracle = KEMS["ML-KEM-512"]
    public_key, secret_key = oracle.key_derive(seed)
    secret, ciphertext = oracle._encaps_internal(public_key, coins)
    statuses, results, irq = printed[:4], printed[4:-4], printed[-4:]
    assert statuses == bytes(4)
    assert results == public_key + secret_key + ciphertext + secret + secret
    assert list(irq) == [0, 1, 0, 1]

    # The page is worked out apart from LiteX, which places the registers and writes csr.h.
    assert documented_fields((core / "registers.md").read_text()) == actual_fields(core)


def documented_fields(page):
    """(address, first bit, width) by the field's name in C."""
    banks = {name: int(at, 16) for at, name in re.findall(r"\| (0x\w+) \| `(pq_\w+)`", page)}
    fields = {}
    for names, section in re.findall(r"^## (`pq_.*?)\n(.*?)(?=^## |\Z)", page, re.M | re.S):
        for register, at, table in re.findall(r"### `(\w+)`\s+At \+(\w+)([^#]*)", section):
            for high, low, field in re.findall(r"\| (\d+):?(\d*) \| `(\w+)`", table):
                for bank in re.findall(r"\w+", names):
                    address, first = CSRS + banks[bank] + int(at, 16), int(low or high)
                    name = f"{bank}_{register}_{field}"
                    fields[name.upper()] = address, first, int(high) - first + 1
    return fields


def actual_fields(core):
    registers = re.findall(r"csr_register,(\w+),(\w+)", (core / "csr.csv").read_text())
    header = (core / "include/generated/csr.h").read_text()
    fields = {}
    for name, first, width in re.findall(r"CSR_(\w+)_OFFSET (\d+)\n.*_SIZE (\d+)", header):
        owners = (pair for pair in registers if name.startswith(f"{pair[0].upper()}_"))
        fields[name] = int(max(owners)[1], 16), int(first), int(width)
    assert "PQ_ENGINE_STATUS_BUSY" in fields
    return fields


def test_the_ntt_alone_transforms_as_its_header_and_page_say(tmp_path, rng):
    unit = generate(tmp_path / "unit", "--unit", "ntt")
    rows = re.findall(r"^\| ([\w\[\]]+) \| (\d+) \|$", (unit / "ports.md").read_text(), re.M)
    constants = {name.replace("[", "_").rstrip("]"): int(value) for name, value in rows}
    defines = re.findall(r"#define PQ_(\w+) (\d+)", (unit / "pqcore_ntt.h").read_text())
    header = {name: int(value) for name, value in defines}
    lanes, bits = constants["lanes"], BUILD.config.coefficient_bits
    macros = [f"-D{name}={value}" for name, value in constants.items()]
    bench = verilate(
        [HERE / "ntt_bench.v", unit / "pqcore_ntt.v"], *macros, f"-DWORD_BITS={lanes * bits}"
    )

    def transform(op, coefficients):
        words = (
            sum(value << bits * lane for lane, value in enumerate(coefficients[at : at + lanes]))
            for at in range(0, 256, lanes)
        )
        memory = tmp_path / "memory.hex"
        memory.write_text("".join(f"{word:x}\n" for word in words))
        command = header[f"OP_{op}"] | 1 << header["FIELD_DST_OFFSET"]
        command |= header["RING_KEM"] << header["FIELD_RING_OFFSET"]
        run_tool(str(bench), f"+command={command:x}", cwd=tmp_path)
        result = [int(word, 16) for word in memory.read_text().split()][256 // lanes :]
        return [word >> bits * lane & (1 << bits) - 1 for word in result for lane in range(lanes)]

    coefficients = [rng.randrange(3329) for _ in range(256)]
    expected = KEMS["ML-KEM-512"].R(list(coefficients)).to_ntt().coeffs
    assert transform("NTT", coefficients) == expected
    assert transform("INVERSE_NTT", expected) == coefficients


@pytest.mark.slow
@pytest.mark.parametrize("kind", Kind)
def test_each_unit_has_the_ports_on_its_page(tmp_path, kind):
    module = f"pqcore_{kind.value}"
    families = {Kind.SCHOOLBOOK: "saber", Kind.MATRIX: "frodokem", Kind.SPARSE: "qtesla"}
    families |= dict.fromkeys((Kind.SIEVE, Kind.REORDER), "newhope")
    schemes = families.get(kind, "ml-kem")
    generate(tmp_path, "--unit", kind.value, "--schemes", schemes)
    verilog = (tmp_path / f"{module}.v").read_text()
    ports = re.search(rf"module {module}\((.*?)\);", verilog, re.S)[1]
    documented = re.findall(r"\| `(\w+)` \| (?:In|Out) ", (tmp_path / "ports.md").read_text())
    assert sorted(re.findall(r"\w+", ports)) == sorted(documented)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--bus", "avalon"], "unknown bus 'avalon'"),
        (["--base", "0x40001000"], "multiple of 0x800000"),
        (["--base", "0x100000000"], "32-bit multiple"),
        (["--unit", "cpu"], "no unit 'cpu': choose from sponge, ntt"),
        (["--unit", "ntt", "--base", "0"], "do not go with --unit"),
    ],
)
def test_bad_options_are_explained_and_write_nothing(tmp_path, options, complaint):
    with pytest.raises(Error, match=complaint):
        generate(tmp_path / "core", *options)
    assert not any(tmp_path.iterdir())


def test_a_folder_with_files_needs_force_and_keeps_the_others(tmp_path):
    ours, theirs = tmp_path / "ports.md", tmp_path / "notes.txt"
    for path in (ours, theirs):
        path.write_text("mine")
    with pytest.raises(Error, match="not empty"):
        generate(tmp_path, "--unit", "bytes")
    assert ours.read_text() == "mine"
    generate(tmp_path, "--unit", "bytes", "--force")
    assert "pqcore_bytes" in ours.read_text()
    assert theirs.read_text() == "mine"
