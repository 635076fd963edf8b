from types import SimpleNamespace

import pytest
from archspec.cpu import TARGETS, detect

from eqloop import EqloopError, Options, optimize
from eqloop.cost.target import BUILT_IN_TARGETS, _native, load_target
from tests.commands import MATMUL, saved


@pytest.mark.parametrize(
    ("name", "lanes"), [("avx512", 16), ("avx512-amd", 16), ("avx2", 8), ("neon", 4), ("scalar", None)]
)
def test_vectors_have_the_targets_width(name, lanes):
    text = optimize(MATMUL.read_text(), Options(target=name)).text
    assert f"vector<{lanes}xf32>" in text if lanes else "vector" not in text
    assert "iter_args" in text


def test_native_is_a_built_in_target():
    assert load_target("native") in map(load_target, BUILT_IN_TARGETS)


@pytest.mark.parametrize(("vendor", "expected"), [("AuthenticAMD", "avx512-amd"), ("GenuineIntel", "avx512")])
def test_native_knows_the_vendor_of_a_core_that_matches_no_known_one(monkeypatch, vendor, expected):
    monkeypatch.setattr(detect, "host", lambda: TARGETS["x86_64_v4"])
    monkeypatch.setattr(detect, "detected_info", lambda: SimpleNamespace(vendor=vendor))
    assert _native.__wrapped__() == expected


def test_a_file_overrides_its_base(tmp_path):
    target = load_target(str(saved(tmp_path, '\ufeffbase = "avx2"\r\nregisters = 8\r\n', "mine.toml")))
    assert (target.registers, target.vector_bits) == (8, 256)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("regsters = 8", "'regsters' is not a key"),
        ("registers = 0", "'registers' must be a positive integer"),
        ("vector_bits = 96", "power of two"),
        ("has_masks = 1", "true or false"),
        ("caches = [{ bytes = 4096 }]", "is missing"),
        ("registers =", "line 2"),
    ],
)
def test_a_mistake_names_its_key(tmp_path, line, message):
    with pytest.raises(EqloopError, match=message):
        load_target(str(saved(tmp_path, f'base = "avx2"\n{line}\n', "mine.toml")))
