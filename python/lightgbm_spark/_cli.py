"""The `lightgbm-spark` command."""

import argparse
import os
import sys

from lightgbm_spark import _doctor, _installation, _native_build


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lightgbm-spark", description="LightGBM for Spark.")
    parser.add_argument("--version", action="version", version=_installation.VERSION)
    commands = parser.add_subparsers(dest="command", required=True)

    doctor = commands.add_parser("doctor", help="say what this machine can run, and why not")
    doctor.add_argument(
        "--device",
        choices=["cpu", "gpu", "cuda"],
        default="cpu",
        help="exit with status 1 unless this device works (default: cpu)",
    )

    build = commands.add_parser("build-native", help="build the CUDA library and the CUDA jar")
    build.add_argument(
        "--architectures",
        help="compute capabilities such as 80,90, or `native` for this machine's GPUs "
        "(default: all that the compiler and LightGBM support)",
    )
    build.add_argument(
        "--jobs", type=int, default=os.cpu_count(), help="compilers at once (default: all cores)"
    )
    return parser


def main() -> int:
    arguments = _parser().parse_args()
    if arguments.command == "doctor":
        return 0 if _doctor.examine(arguments.device) else 1
    try:
        library, jar = _native_build.build(arguments.architectures, arguments.jobs)
    except _native_build.BuildError as error:
        print(f"build-native: {error}", file=sys.stderr)
        return 1
    print(f"CUDA library: {library}\nCUDA jar:     {jar}")
    return 0
