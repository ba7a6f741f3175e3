"""Write the main jar's resources into a folder: libraries, version and licences.

The libraries come out of the hash-pinned `lightgbm` wheels, which pip fetches once.
"""

import hashlib
import re
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
LOCK = CHECKOUT / "native" / "lightgbm.lock"
WHEEL_TAGS = {
    "linux-x86_64": "manylinux_2_28_x86_64",
    "linux-aarch64": "manylinux2014_aarch64",
    "macos-x86_64": "macosx_10_15_x86_64",
    "macos-aarch64": "macosx_12_0_arm64",
}


def _wheel(tag: str) -> Path:
    pin = hashlib.sha256(LOCK.read_bytes()).hexdigest()[:12]
    folder = CHECKOUT / "project" / "target" / "wheels" / pin / tag
    if not any(folder.glob("*.whl")):
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        selection = ["--only-binary=:all:", f"--platform={tag}", "--python-version=3.12"]
        subprocess.run([*download, *selection, "-r", str(LOCK), "-d", str(folder)], check=True)
    return next(folder.glob("*.whl"))


def _write(path: Path, content: bytes) -> None:
    """Leave an equal file untouched, so that sbt does not package the jar again."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def main(out: Path) -> None:
    for platform, tag in WHEEL_TAGS.items():
        with zipfile.ZipFile(_wheel(tag)) as wheel:
            (entry,) = (n for n in wheel.namelist() if n.startswith("lightgbm/lib/lib_lightgbm."))
            target = out / "lightgbm_spark" / "bundled" / platform / Path(entry).name
            _write(target, wheel.read(entry))
    (lightgbm,) = re.findall(r"^lightgbm==(\S+)", LOCK.read_text(), re.MULTILINE)
    version = (CHECKOUT / "VERSION").read_text().strip()
    properties = f"version={version}\nlightgbm={lightgbm}\n"
    _write(out / "lightgbm_spark" / "build.properties", properties.encode())
    for name in ("LICENSE", "NOTICE"):
        _write(out / "META-INF" / "lightgbm-spark" / name, (CHECKOUT / name).read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
