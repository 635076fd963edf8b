import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from archspec.cpu import TARGETS, detect

from eqloop import EqloopError, Options, optimize
from eqloop.cost import host
from eqloop.cost.target import BUILT_IN_TARGETS, load_target, target_text
from tests.commands import MATMUL, saved


@pytest.mark.parametrize(
    ("name", "lanes"),
    [("avx512", 16), ("avx512-amd", 16), ("avx512-zen4", 16), ("avx2", 8), ("neon", 4), ("scalar", None)],
)
def test_vectors_have_the_targets_width(name, lanes):
    text = optimize(MATMUL.read_text(), Options(target=name)).text
    assert f"vector<{lanes}xf32>" in text if lanes else "vector" not in text
    assert text != MATMUL.read_text()


def test_native_has_this_machines_caches(monkeypatch):
    monkeypatch.setattr(host, "nearest_built_in", lambda: "avx512")
    monkeypatch.setattr(host, "cache_geometry", lambda: [(32768, 8), (-1, -1), (2**29, 0)])
    built_in, native = load_target("avx512").caches, load_target("native").caches
    assert (native[0].bytes, native[0].ways) == (32768, 8) != (built_in[0].bytes, built_in[0].ways)
    assert native[1:] == built_in[1:]


def test_the_first_cache_is_the_one_that_getconf_reports():
    reported = subprocess.run(["getconf", "LEVEL1_DCACHE_SIZE"], capture_output=True, text=True).stdout.strip()
    built_in = load_target(host.nearest_built_in()).caches[0].bytes
    assert load_target("native").caches[0].bytes == ((int(reported) if reported.isdigit() else 0) or built_in)


@pytest.mark.parametrize("name", BUILT_IN_TARGETS)
def test_a_written_target_reads_back(tmp_path, name):
    assert load_target(str(saved(tmp_path, target_text(load_target(name)), "mine.toml"))) == load_target(name)


def test_a_whole_file_of_release_0_1_loads():
    target = load_target(str(Path(__file__).with_name("target-0.1.toml")))
    assert (target.load_ports, target.caches[1].line_cycles) == (2, 8)
    assert "vector<16xf32>" in optimize(MATMUL.read_text(), Options(target=target)).text


@pytest.mark.parametrize(
    ("vendor", "feature", "expected"),
    [("AuthenticAMD", "avx_vnni", "avx512-amd"), ("AuthenticAMD", "", "avx512-zen4"), ("GenuineIntel", "", "avx512")],
)
def test_native_knows_the_vendor_of_a_core_that_matches_no_known_one(monkeypatch, vendor, feature, expected):
    monkeypatch.setattr(detect, "host", lambda: TARGETS["x86_64_v4"])
    monkeypatch.setattr(detect, "detected_info", lambda: SimpleNamespace(vendor=vendor, features={feature}))
    assert host.nearest_built_in.__wrapped__() == expected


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
