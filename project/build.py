"""Build what the Python package holds besides its sources: the two jars and the wrappers."""

import shutil

import sbt


def main() -> None:
    shutil.rmtree(sbt.PROJECT.parent / "python" / "lightgbm_spark" / "_jars", ignore_errors=True)
    sbt.run(["+spark/assembly", "spark/generatePython"])


if __name__ == "__main__":
    main()
