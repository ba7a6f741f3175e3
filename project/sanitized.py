"""Run tests/native on the host kernels under AddressSanitizer and UBSan. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from lightgbm_spark import _native_build
from lightgbm_spark._native_build import tools
from sparks import CACHE, CHECKOUT


def build() -> Path:
    os.environ["CUDACXX"] = str(tools.nvcc(CACHE / "build"))
    os.environ["LIGHTGBM_SPARK_HOME"] = str(CACHE / "sanitized")
    kernels = f"-DLIGHTGBM_SPARK_HOST_KERNELS={CHECKOUT}/tests/native/host_kernels.cpp"
    options = [kernels, "-DLIGHTGBM_SPARK_SANITIZE=ON"]
    with _native_build.compiled("host_lightgbm", options, os.cpu_count() or 1) as objects:
        return objects / "host" / "lib_lightgbm.so"


def runtime(name: str) -> str:
    compiler = os.environ.get("CXX") or "c++"
    return subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()


def main() -> int:
    library = build()
    reports = library.parent / "report"
    for old in library.parent.glob("report.*"):
        old.unlink()
    # Spark's scripts call ps, which hangs with AddressSanitizer loaded.
    shim = library.with_name("ps")
    shim.write_text(f'#!/bin/sh\nLD_PRELOAD= exec {shutil.which("ps")} "$@"\n')
    shim.chmod(0o755)
    known = f"suppressions={CHECKOUT}/tests/native/ubsan.supp"
    environment = {
        **os.environ,
        "PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}",
        "HOST_KERNELS_LIBRARY": str(library),
        # Python and the JVM are not built with it, and it must find C++'s `throw` at the start.
        "LD_PRELOAD": f"{runtime('libasan.so')} {runtime('libstdc++.so')}",
        # Neither frees all at its end, and the JVM uses SIGSEGV for its null checks.
        "ASAN_OPTIONS": f"detect_leaks=0:handle_segv=0:log_path={reports}",
        "UBSAN_OPTIONS": f"halt_on_error=1:print_stacktrace=1:log_path={reports}:{known}",
    }
    # UBSan may write to the standard error instead, and pytest's capture would take that with it.
    command = [sys.executable, "-m", "pytest", "--capture=sys", *(sys.argv[1:] or ["tests/native"])]
    status = subprocess.call(command, cwd=CHECKOUT, env=environment)
    found = [report.read_text() for report in library.parent.glob("report.*")]
    print(*found, sep="\n")
    return status or bool(found)


if __name__ == "__main__":
    sys.exit(main())
