"""The distributions against scipy and mpmath, as installed."""

import os
import subprocess
from pathlib import Path

from harness import PEER_PYTHON, REPO


def test_distributions_agree_with_scipy_and_mpmath(tmp_path: Path) -> None:
    cases, script = tmp_path / "cases.csv", Path(__file__).with_name("stats_cases.py")
    subprocess.run([PEER_PYTHON, script, cases, "--seed=1", "--scale=40"], check=True)
    test = ["cargo", "test", "--locked", "--workspace", "--test", "stats", "reference"]
    env = os.environ | {"TALLYGRAM_REFERENCE": str(cases)}
    subprocess.run([*test, "--", "--nocapture"], cwd=REPO, env=env, check=True)
