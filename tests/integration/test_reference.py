import re

import pytest
from rtl import ROOT

from pqcore.commands import Op, encode
from pqcore.soc.profiles import Build
from pqcore.soc.reference import command_page, write_pages


@pytest.mark.parametrize("page", ["registers.md", "commands.md"])
def test_the_committed_page_is_current(tmp_path, page):
    write_pages(Build(), tmp_path)
    if (ROOT / "docs" / page).read_text() != (tmp_path / page).read_text():
        pytest.fail(f"docs/{page} is stale. Run: .venv/bin/python -m pqcore.soc.reference docs")


def test_each_command_encodes_as_its_entry_says():
    entries = re.findall(r"### `(\w+)`\s+Code (\w+)(.*?)\n\n", command_page(), re.S)
    assert sorted(name for name, _, _ in entries) == sorted(op.name for op in Op)
    for name, code, fields in entries:
        assert encode(Op[name]) == int(code, 16)
        for field, high, low in re.findall(r"`(\w+)`\s(\d+):?(\d*)", fields):
            first = int(low or high)
            ones = (1 << int(high) - first + 1) - 1
            assert encode(Op[name], **{field: ones}) == int(code, 16) | ones << first
