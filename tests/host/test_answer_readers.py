import hashlib
import json
import lzma
import re

import pytest
from answer_files import VECTORS, first_rsp_entry, keygen_set, needs_vectors, rsp_text

from pqcore.host import InvalidInput
from pqcore.host.kat import files, load_cases


def records(*paths):
    return [case.record for case in load_cases(paths)]


@pytest.mark.parametrize(
    ("scheme", "digest"),  # nistkat-sha256 in PQClean's META.yml
    [
        ("ML-KEM-768", "5352539586b6c3df58be6158a6250aeff402bd73060b0a3de68850ac074c17c3"),
        ("ML-DSA-65", "7cb96242eac9907a55b5c84c202f0ebd552419c50b2e986dc2e28f07ecebf072"),
    ],
)
def test_generator_reproduces_the_published_first_entry(scheme, digest):
    assert hashlib.sha256(first_rsp_entry(scheme).encode()).hexdigest() == digest


@pytest.mark.parametrize("name", ["set.json", "set.rsp"])
@pytest.mark.parametrize(
    ("suffix", "rewrite"),
    [
        ("", lambda data: b"\xef\xbb\xbf" + data),
        ("", lambda data: data.replace(b"\n", b"\r\n")),
        ("", lambda data: data.replace(b"\n", b" \n\n")),
        ("", lambda data: data.replace(b"\n", b"\r")),
        ("", lambda data: data.decode().encode("utf-16")),
        (".xz", lzma.compress),
        (".XZ", lambda data: lzma.compress(data[:99]) + bytes(9000) + lzma.compress(data[99:])),
    ],
    ids=["bom", "crlf", "blank-lines", "cr", "utf-16", "xz", "xz-streams"],
)
def test_files_as_people_have_them_read_like_clean_ones(tmp_path, name, suffix, rewrite):
    text = rsp_text("ML-KEM-512") if name == "set.rsp" else json.dumps(keygen_set(2), indent=1)
    clean, changed = tmp_path / name, tmp_path / f"changed-{name}{suffix}"
    clean.write_text(text)
    changed.write_bytes(rewrite(text.encode()))
    assert records(changed) == records(clean) != []


def test_each_case_of_an_acvp_folder_is_read_once(tmp_path):
    whole, questions, answers = (keygen_set(2) for _ in range(3))
    for document, dropped in ((questions, ("ek", "dk")), (answers, ("d", "z"))):
        for test in document["testGroups"][0]["tests"]:
            for field in dropped:
                del test[field]
    answers["testGroups"][0]["tests"].reverse()
    prompt, results = tmp_path / "prompt.json", tmp_path / "expectedResults.json"
    prompt.write_text(json.dumps([{"acvVersion": "1.0"}, questions]))
    results.write_text(json.dumps(answers))
    (tmp_path / "registration.json").write_text("{}")
    joined = records(tmp_path)
    assert records(prompt) == records(results) == records(prompt, results) == joined

    (tmp_path / "internalProjection.json").write_text(json.dumps(whole))
    assert records(tmp_path) == joined
    assert [record["tcId"] for record in joined] == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b"{", "line 1"),
        ("a.json", b"[]", "not an ACVP vector set"),
        ("a.json", b'{"testGroups": [7]}', "no list of tests"),
        ("a.json", b'{"testGroups": [{"tests": [{}]}]}', "tcId"),
        ("a.json", b"[" * 100_000, "recursion"),
        ("a.json.xz", b"not xz at all", "not supported"),
        ("a.json.xz", lzma.compress(b"{}")[:-9], "ended before"),
        ("prompt.json", b'{"testGroups": []}', "needs both"),
        ("a.rsp", b"", "no entries"),
        ("a.rsp", b"count = 0", "no heading"),
        ("a.rsp", b"# ML-KEM-768\ncount = 0\nABCD", "line 3"),
        ("a.rsp", b"# ML-KEM-768\ncount = one", "'count' is not a whole number"),
        ("a.rsp", b"# ML-KEM-768\ncount = " + b"9" * 5000, "'count' is not a whole number"),
        ("a.json", b"[" + b"9" * 5000 + b"]", "digits"),
        ("a.json", b"[" + b"[]," * 600_000 + b"0]", "limit of 1,000,000 lines and values"),
        ("a.json.xz", b"\x5d\0\0\0\x40" + b"\xff" * 8 + bytes(9), "Memory usage limit"),
        ("a.txt", b"", "expected a .json or .rsp"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInput, match=f"{name}: .*{cause}"):
        load_cases([tmp_path / name])


def test_a_small_file_that_expands_past_the_limit_is_refused(tmp_path):
    bomb = tmp_path / "bomb.json.xz"
    bomb.write_bytes(lzma.compress(bytes(1 << 20)) * 4 * (files.MAX_FILE_BYTES >> 20))
    with pytest.raises(InvalidInput, match="limit of 64 MiB"):
        load_cases([bomb])


@pytest.mark.parametrize("name", ["zero.json", "zero.rsp", "zero.rsp.xz"])
def test_an_endless_file_is_refused(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/zero")
    with pytest.raises(InvalidInput, match="limit of 64 MiB"):
        load_cases([tmp_path / name])


def test_wrapped_hex_in_a_response_file(tmp_path):
    text = rsp_text("ML-KEM-512")
    (tmp_path / "clean.rsp").write_text(text)
    (tmp_path / "wrapped.rsp").write_text(re.sub("(.{71})", "\\1\n  ", text))
    assert records(tmp_path / "wrapped.rsp") == records(tmp_path / "clean.rsp")


@needs_vectors
def test_every_nist_case_is_found():
    assert len(load_cases([VECTORS / "ml-kem", VECTORS / "ml-dsa"])) == 435 + 615
