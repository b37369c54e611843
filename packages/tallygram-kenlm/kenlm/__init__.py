"""KenLM's Python API, served by tallygram."""

from tallygram.kenlm import *  # noqa: F403
