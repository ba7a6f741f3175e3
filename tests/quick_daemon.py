"""PySpark's daemon, whose workers otherwise take longer than a small fit.

Spark has them compile PySpark from a zip, and read the listing of that and of a jar for each task.
"""

import runpy
import sys

if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    sys.path_importer_cache.clear()

    import pyspark.ml  # noqa: F401  (once, before the workers are forked)

    runpy.run_module("pyspark.daemon", run_name="__main__")
