"""Run sbt with nothing installed but a JDK: `python project/sbt.py test`.

It takes the build of the current folder, as sbt does.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from maven_artifact import Artifact, Downloader

PROJECT = Path(__file__).resolve().parent
LAUNCHER = "org.scala-sbt:sbt-launch:1.12.14"
LAUNCHER_SHA256 = "1750c8fb61c2d2f82da40b2cd9014f4d8a1bd49a361402ea5b1cec061ed66578"


def _is_launcher(jar: Path) -> bool:
    return jar.exists() and hashlib.sha256(jar.read_bytes()).hexdigest() == LAUNCHER_SHA256


def _launcher() -> Path:
    jar = PROJECT / "target" / "sbt-launch.jar"
    if not _is_launcher(jar):
        jar.parent.mkdir(exist_ok=True)
        jar.unlink(missing_ok=True)
        mirror = os.environ.get("MAVEN_MIRROR")
        downloader = Downloader(base=mirror) if mirror else Downloader()
        downloader.download(Artifact.parse(LAUNCHER), str(jar))
        if not _is_launcher(jar):
            sys.exit(f"{LAUNCHER} was downloaded, but its SHA-256 is not {LAUNCHER_SHA256}.")
    return jar


def _repositories() -> Path:
    mirror = os.environ.get("MAVEN_MIRROR")
    if not mirror:
        return PROJECT / "repositories"
    listing = PROJECT / "target" / "repositories"
    listing.write_text(f"[repositories]\nlocal\nmirror: {mirror}\n")
    return listing


def run(commands: Sequence[str], build: Path = PROJECT.parent) -> None:
    """Run sbt's commands, and exit if one fails."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if java is None:
        sys.exit("Building lightgbm-spark needs a JDK, 17 or newer: install one, or set JAVA_HOME.")
    launcher = _launcher()
    options = [
        "-Xmx2g",
        "-Xss4m",
        f"-Dsbt.repository.config={_repositories()}",
        "-Dsbt.override.build.repos=true",
        "-Dsbt.server.autostart=false",
        "-Dsbt.supershell=false",
    ]
    if commands:
        # Such a run ends before the optimising compiler has paid for itself.
        options += ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m"]
    status = subprocess.call(
        [java, *options, "-jar", str(launcher), *commands],
        cwd=build,
        env={**os.environ, "LIGHTGBM_SPARK_PYTHON": sys.executable},
        stdin=subprocess.DEVNULL if commands else None,
    )
    if status:
        sys.exit(status)


if __name__ == "__main__":
    run(sys.argv[1:], Path.cwd() if Path("build.sbt").exists() else PROJECT.parent)
