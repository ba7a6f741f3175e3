"""The benchmark command works. What it times is not checked here."""

import json
import sys

from support import CHECKOUT, run


def test_a_case_is_run_beside_its_peer_and_kept_with_earlier_ones(tmp_path):
    results = tmp_path / "results.json"
    results.write_bytes((CHECKOUT / "benchmarks" / "results.json").read_bytes())
    earlier = json.loads(results.read_text())
    options = ["--scale", 0.005, "--repeats", 1, "--heap", "1g", "--skip", "MLlib*", "Synapse*"]
    files = ["--results", results, "--chart", tmp_path / "chart.svg"]
    output = run([sys.executable, CHECKOUT / "benchmarks" / "run.py", "cpu/tall", *options, *files])

    stored = json.loads(results.read_text())
    ours, plain = stored.pop("cpu/tall")["results"].values()
    assert ours["quality"] == plain["quality"]
    assert ours["quality"]["AUC"] > 0.7
    assert "| **cpu/tall**, 10,000 x 28 | ours |" in output
    assert stored == {case: record for case, record in earlier.items() if case != "cpu/tall"}
    assert "boost/tall" in (tmp_path / "chart.svg").read_text()
