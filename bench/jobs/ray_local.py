"""What the scripts that time Ray share. They run under scripts/loopback-only."""

import logging
import tempfile
from pathlib import Path

import ray

import tallygram.ray
from harness import CORPORA, Table, duration, require

TARGET = 1.5


def start_ray() -> None:
    """Returns when a worker on each core has imported tallygram, which is part of start-up."""
    is_confined = (Path.home() / "ray_bootstrap_config.yaml").exists()
    require(is_confined, "this runs under scripts/loopback-only")
    ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1")
    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        tallygram.ray.train([CORPORA / "brown.train"] * 4, Path(folder, "model.tgm"))


class Slowdowns(Table):
    """Ray's wall time as a multiple of the command's."""

    def __init__(self) -> None:
        super().__init__("Job", "The command", "Ray", "Ratio", "Target")

    def add(self, job: str, native: float, on_ray: float) -> None:
        ratio = on_ray / native
        verdict = f"at most {TARGET}x" + ("" if ratio <= TARGET else ", missed")
        self.row(job, duration(native), duration(on_ray), f"**{ratio:.2f}x**", verdict)
