"""The benchmark of functions runs, which it does only if no function or aggregate is missing from it."""

import subprocess

import pytest


@pytest.mark.unsanitized
def test_every_function_and_aggregate_is_timed(build):
    result = subprocess.run([build.folder / "bench/bench_functions"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "| `add(n, m)` |" in result.stdout and "| `var_samp(x)` |" in result.stdout
