"""Archives the classes that Spark loads in a fit, with which a JVM starts in half the time.

A JVM of another Java, or with other jars, passes the archive over.
"""

import sys
import tempfile
from pathlib import Path

import pyspark

from programs import IMPORT, ROWS, SAVE_PIPELINES, session
from support import run_python

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_python(
            Path(folder),
            IMPORT,
            session(),
            ROWS,
            SAVE_PIPELINES,
            # Which leaves our jar off the class path that the archive demands.
            python=Path(pyspark.__file__).parent / "bin" / "spark-submit",
            SPARK_SUBMIT_OPTS=f"-XX:TieredStopAtLevel=1 -XX:ArchiveClassesAtExit={sys.argv[1]}",
            SPARK_LOCAL_IP="127.0.0.1",
        )
