"""Installs the peers and their clients, and builds tallygram."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from harness.places import BUILT, REPO, ROOT
from harness.processes import quote, run

DATATROVE = ("datatrove==0.10.1", "fasteners", "regex", "sentencepiece")


def prepare(*targets: str) -> None:
    """Installs the peers, builds the corpora, and builds the command and any further Cargo targets.

    $TALLYGRAM_BUILD may name the folder of a command that is built already.
    """
    for script in ("get-corpora", "get-wide-corpora", "get-peers"):
        subprocess.run([REPO / "bench" / script], check=True, stdout=subprocess.DEVNULL)
    if not BUILT:
        build = ["cargo", "build", "--release", "--locked", "--bins", *targets]
        subprocess.run(build, check=True, cwd=REPO)


def pip_install(folder: Path, *arguments: str | Path) -> Path:
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target"]
    subprocess.run([*command, folder, *arguments], check=True)
    return folder


def client(*requirements: str) -> Path:
    """A folder with some packages. Each client has its own, since they disagree about NumPy."""
    folder = ROOT / "clients" / "+".join(requirements)
    if not (folder / "done").exists():
        (pip_install(folder, "--upgrade", *requirements) / "done").touch()
    return folder


def unpack_wheel(folder: Path) -> None:
    """Builds the package into `wheel` there, for the peers' Python to import.

    $TALLYGRAM_PACKAGE may name the folder of one that is built already.
    """
    if built := os.environ.get("TALLYGRAM_PACKAGE"):
        shutil.copytree(built, folder / "wheel", dirs_exist_ok=True)
        return
    wheel = run(f"{quote(REPO / 'scripts/build-wheel')} release", folder).stdout.strip()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "wheel")
