"""Language models on a Ray cluster: `pip install "tallygram[ray]"`.

Every call uses the cluster that `ray.init` has connected to.
"""

try:
    import ray  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note('tallygram.ray needs Ray: pip install "tallygram[ray]"')
    raise

from ._datasets import filter, score
from ._files import filter_files, score_files
from ._training import train

__all__ = ["filter", "filter_files", "score", "score_files", "train"]
