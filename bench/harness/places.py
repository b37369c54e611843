"""Where the corpora, the peers and our own build are."""

import os
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("BENCH_DIR", Path.home() / ".cache/text-bench"))
CORPORA = ROOT / "corpora"
WIDE = CORPORA / "wide"
NLTK = ROOT / "nltk/lib/nltk_data/corpora"
PEERS = ROOT / "peers"
PEER_PYTHON = PEERS / "venv/bin/python"
BUILT = os.environ.get("TALLYGRAM_BUILD")
RELEASE = Path(BUILT or Path(os.environ.get("CARGO_TARGET_DIR", REPO / "target"), "release"))
