"""The release workflow, by actionlint."""

import shutil
import subprocess

from harness import REPO, ROOT


def test_the_workflows_pass_actionlint():
    prefix = ROOT / "actionlint"
    program = shutil.which("actionlint") or shutil.which("actionlint", path=prefix / "bin")
    if not program:
        create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", prefix]
        subprocess.run([*create, "actionlint"], check=True)
    workflows = list(REPO.glob(".github/workflows/*.yml"))
    assert workflows
    subprocess.run([program or prefix / "bin/actionlint", *workflows], cwd=REPO, check=True)
