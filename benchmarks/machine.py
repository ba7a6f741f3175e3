"""Describes the machine on which a benchmark runs."""

import os

import pynvml


class Unavailable(Exception):
    """A library or a job cannot run on this machine. The message says why."""


def gpu_name() -> str:
    try:
        pynvml.nvmlInit()
        return str(pynvml.nvmlDeviceGetName(pynvml.nvmlDeviceGetHandleByIndex(0)))
    except pynvml.NVMLError:
        return ""


def hardware() -> str:
    return ", ".join(filter(None, [gpu_name(), f"{os.cpu_count()} cores"]))
