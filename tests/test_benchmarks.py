"""The benchmark commands work. What they time is not checked here."""

import json
import sys

import pytest

from support import CHECKOUT, run

BOOST = CHECKOUT / "benchmarks" / "boost.py"


def test_a_cpu_fit_is_timed_beside_lightgbm_and_has_its_loss():
    options = ["--jobs", "tall", "--scale", 0.005, "--repeats", 1, "--heap", "1g", "--skip"]
    command = [sys.executable, CHECKOUT / "benchmarks" / "cpu_fit.py", *options]
    output = run([*command, "SynapseML", "MLlib"])
    ours, plain = (line.split("|") for line in output.splitlines() if "| tall |" in line)
    assert float(ours[6]) == float(plain[6]) < 0.6
    assert float(ours[7]) > float(plain[7]) > 0


def test_boosting_is_timed_in_both_modes_and_judged_by_lightgbm(tmp_path, host_library):
    results = tmp_path / "boosting.json"
    options = ["--libraries", "ours", "LightGBM", "--library", host_library, "--results", results]
    jobs = ["losses/regression", "losses/mape", "--scale", 0.0005, "--repeats", 1]
    output = run([sys.executable, BOOST, *jobs, *options])

    outcomes = json.loads(results.read_text())["outcomes"]
    assert list(outcomes) == ["losses/regression", "losses/mape"]
    for modes in outcomes.values():
        assert modes["ours"]["loss"] == pytest.approx(modes["LightGBM"]["loss"], rel=0.05)
        assert modes["ours, quantized"]["loss"] not in (0, modes["ours"]["loss"])
    assert "| losses/mape over losses/regression |" in output


def test_boosting_is_compared_with_the_fastest_peer_and_a_miss_is_marked(tmp_path):
    def timed(**seconds):
        names = {"quantized": "ours, quantized", "stochastic": "Falcata, stochastic"}
        return {names.get(mode, mode): {"seconds": own, "loss": 1} for mode, own in seconds.items()}

    outcomes = {
        "higgs/shallow": timed(ours=1, quantized=0.5, XGBoost=8, Falcata=9, stochastic=0.55),
        "higgs/deep": timed(ours=2, XGBoost=4) | {"Falcata": {"failure": "dies"}},
    }
    outcomes["higgs/deep"]["LightGBM"] = {"seconds": 9, "loss": 0.99}
    results = tmp_path / "boosting.json"
    results.write_text(json.dumps({"gpu": "any", "outcomes": outcomes}))
    output = run([sys.executable, BOOST, "none", "--results", results])
    assert (
        "| higgs/shallow | 100 | 10.00 | 80.00 | 90.00 | 8.00 | 5.00 | 5.50 | **1.10** |" in output
    )
    assert "| higgs/deep | 100 | 20.00 | 40.00 | dies | 2.00 |" in output
    assert "| Ours against the faster of them | 4.00 | 2.00 on higgs/deep |" in output
    assert "| higgs/shallow | 1.0000 | not run |" in output
    assert "| higgs/deep | **1.0000** | 0.9900 |" in output


def test_a_replayed_worker_grows_the_trees_of_one_over_both_transports(host_library):
    options = ["--tables", "100M x 28", "--scale", 0.001, "--workers", 4, "--trees", 3]
    command = [sys.executable, CHECKOUT / "benchmarks" / "scaling.py", *options]
    output = run([*command, "--host-kernels", host_library])
    rows = [line.split(" | ") for line in output.splitlines() if "| 100M x 28 | 4 |" in line]
    megabytes = {row[2]: float(row[5]) for row in rows}
    assert megabytes["nccl"] > megabytes["jvm"] > 1


def test_whole_fits_are_timed_beside_their_scan():
    options = ["--device", "cpu", "--scale", 0.0001, "--repeats", 1, "--heap", "1g"]
    output = run([sys.executable, CHECKOUT / "benchmarks" / "fit.py", "strings", *options])
    (cells,) = (line.split("|") for line in output.splitlines() if "| strings |" in line)
    aim, boost = float(cells[3]), float(cells[11])
    assert aim == pytest.approx(boost + 6, abs=0.011)


def test_scoring_is_timed_beside_lightgbm():
    options = ["--models", "mixed", "--skip", "XGBoost", "--scale", 0.002, "--repeats", 1]
    output = run([sys.executable, CHECKOUT / "benchmarks" / "score.py", *options, "--heap", "1g"])
    scored, explained = (line.split("|") for line in output.splitlines() if "| mixed |" in line)
    assert (scored[2].strip(), explained[2].strip()) == ("4,000", "16")
    assert [bool(cell.strip()) for cell in scored[3:-1]] == [True] * 4 + [False, True, False]


def test_what_python_adds_is_timed():
    options = ["--device", "cpu", "--scale", 0.0005, "--heap", "1g"]
    output = run([sys.executable, CHECKOUT / "benchmarks" / "in_python.py", *options])
    (cells,) = (line.split("|") for line in output.splitlines() if "| 5,000 |" in line)
    assert float(cells[6]) == pytest.approx(1.5 * float(cells[4]) + 20, abs=0.02)
    assert "| flights |" in output
