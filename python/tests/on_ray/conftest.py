"""A real local Ray with two cores, started only where it can reach nothing but loopback."""

import contextlib
import logging
import os
import signal
import time
from pathlib import Path

import pytest


def is_loopback_only():
    routes = Path("/proc/net/route")
    has_no_route = routes.exists() and len(routes.read_text().splitlines()) <= 1
    return has_no_route and (Path.home() / "ray_bootstrap_config.yaml").exists()


@pytest.fixture(scope="package", autouse=True)
def ray(tmp_path_factory):
    if not is_loopback_only():
        reason = "Ray starts only under scripts/loopback-only, which needs Linux, root and iproute2"
        (pytest.fail if os.environ.get("TALLYGRAM_REQUIRE_RAY") else pytest.skip)(reason)
    import ray

    # Ray lowers its workers' priority, and a build beside the tests would then starve them.
    os.environ["RAY_worker_niceness"] = "0"
    # The workers' folder is then not that of any test, as on another node.
    with contextlib.chdir(tmp_path_factory.mktemp("workers")):
        ray.init(
            address="local",
            num_cpus=2,
            object_store_memory=300 << 20,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
        )
    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.WARNING)
    yield ray
    ray.shutdown()


@pytest.fixture
def tr(ray):
    import tallygram.ray

    return tallygram.ray


class Workers:
    """The processes of this Ray. One that runs a task has the task's name as its title."""

    def pids(self, parent=None):
        for file in Path(f"/proc/{parent or os.getpid()}/task").glob("*/children"):
            for child in self.read(file).split():
                yield int(child)
                yield from self.pids(child)

    @staticmethod
    def read(path):
        try:
            return Path(path).read_text(errors="replace")
        except OSError:
            return ""

    def named(self, title, pids=None):
        pids = self.pids() if pids is None else pids
        return [pid for pid in pids if self.read(f"/proc/{pid}/cmdline").startswith(title)]

    def kill_one(self, title, seconds):
        """Kills one in the midst of such a task, if any is seen within the time."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for pid in self.named(title):
                os.kill(pid, signal.SIGSTOP)
                is_at_it = bool(self.named(title, [pid]))
                os.kill(pid, signal.SIGKILL if is_at_it else signal.SIGCONT)
                if is_at_it:
                    return True
        return False


@pytest.fixture
def workers():
    return Workers()
