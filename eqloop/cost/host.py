"""What this machine tells of itself."""

from __future__ import annotations

import os
import platform
from functools import cache

# glibc's names for sysconf, which Python does not list: the size and the ways of each data cache, nearest first.
_SYSCONF_CACHES = ((188, 189), (191, 192), (194, 195))
_SINCE_ZEN_5 = frozenset(("avx512_vp2intersect", "avx_vnni", "movdiri"))


@cache
def nearest_built_in() -> str:
    # Only for this target, since loading it takes time.
    from archspec.cpu import detect  # type: ignore[import-untyped]

    host = detect.host()
    if "avx512f" not in host:
        return "avx2" if "avx2" in host else "neon" if host.family.name == "aarch64" else "scalar"
    # A virtual machine that hides a feature of its core matches only a generic one, which has no vendor.
    found = detect.detected_info()
    if found.vendor != "AuthenticAMD":
        return "avx512"
    return "avx512-zen4" if _SINCE_ZEN_5.isdisjoint(found.features) else "avx512-amd"


def cache_geometry() -> list[tuple[int, int]]:
    """The bytes and the ways of each level, with 0 or less for what the C library does not know."""
    if platform.libc_ver()[0] != "glibc":
        return []
    return [(os.sysconf(size), os.sysconf(ways)) for size, ways in _SYSCONF_CACHES]
