"""`pqcore run`."""

import re

import pytest
from rtl import ROOT
from typer.testing import CliRunner

from pqcore.host.cli import app
from pqcore.host.oracles import SIGNERS

HEADERS = "#include <console.h>\n#include <host.h>\n#include <pqcore.h>\n#include <string.h>\n"


def run_files(*arguments):
    arguments = ["run", "--profile", "compact", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def run(tmp_path):
    def run(body, *options):
        source = tmp_path / "my app.c"
        source.write_text(f"{HEADERS}int main(void) {{ {body} }}\n")
        return run_files(source, *options)

    return run


def test_the_example_makes_a_new_key_each_time():
    first, second = (run_files(ROOT / "firmware/example/main.c") for _ in range(2))
    for result in (first, second):
        assert result.exit_code == 0
        assert result.stdout.endswith("Both sides hold the same secret.\n")
    assert first.stdout != second.stdout


def test_the_guide_s_program_signs(tmp_path):
    program = re.search(r"```c\n(.*?)```", (ROOT / "docs/firmware.md").read_text(), re.S)[1]
    (tmp_path / "sign.c").write_text(program)
    result = run_files(tmp_path / "sign.c")
    assert result.exit_code == 0
    public_key, signature = map(bytes.fromhex, result.stdout.split())
    assert SIGNERS["ML-DSA-65"].verify(public_key, b"text", signature)


def test_long_output_is_whole_and_in_order(run):
    result = run(
        """for (uint32_t i = 0; i < 300; i++) console_write_decimal(i * i), console_write("\\n");
        console_write_decimal(-1); console_write_hex(0x0123abcd); console_write(LONG); return 7;""",
        f'-DLONG="{"é0123456" * 200}"',
    )
    squares = "".join(f"{i * i}\n" for i in range(300))
    assert result.stdout == f"{squares}42949672950123abcd{'é0123456' * 200}"
    assert result.exit_code == 7


def test_calls_to_the_host_leave_the_program_s_buffers_alone(run):
    result = run(
        """static uint8_t copy[1000];
        pq_init();
        uint8_t *buffer = pq_alloc(sizeof copy);
        host_entropy(buffer, sizeof copy);
        memcpy(copy, buffer, sizeof copy);
        console_write_bytes(buffer, sizeof copy);
        return memcmp(copy, buffer, sizeof copy) != 0;"""
    )
    assert result.exit_code == 0
    entropy = bytes.fromhex(result.stdout)
    assert len({entropy[at : at + 8] for at in range(0, 1000, 8)}) == 125


@pytest.mark.parametrize(("body", "status"), [("host_exit(3);", 3), ("return 256;", 255)])
def test_the_status_is_the_program_s(run, body, status):
    assert run(body).exit_code == status


def test_a_warning_is_shown_and_does_not_stop_the_program(run):
    result = run("int idle; return 0;")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "warning: unused variable" in result.stderr


def test_a_changed_header_is_seen(run, tmp_path):
    (tmp_path / "headers").mkdir()
    for value in (1, 2):
        (tmp_path / "headers/value.h").write_text(f"return {value};")
        assert run("\n#include <value.h>\n", "-I", tmp_path / "headers").exit_code == value


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('__asm__(".word 0");', 134, r"illegal instruction at 0x\w+, in main at my app.c:5"),
        ("void (*volatile f)(void) = 0; f();", 134, "null function pointer"),
        ("for (;;) {}", 124, "still running after 1 s; --timeout"),
    ],
)
def test_a_program_that_goes_wrong_is_explained_after_its_output(run, body, status, message):
    result = run(f'console_write("so far");{body}', "--timeout", 1 if status == 124 else 60)
    assert (result.exit_code, result.stdout) == (status, "so far")
    assert re.search(message, result.stderr)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return missing;", r"my app.c:5:\d+: error: .missing. undeclared"),
        ("static volatile char big[20000]; return big[0];", "too little RAM"),
    ],
)
def test_a_program_that_cannot_be_built_gets_the_compiler_s_reason(run, body, message):
    result = run(body)
    assert result.exit_code == 125
    assert re.search(message, result.stderr)
