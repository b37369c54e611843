"""Other programs read our folders of shards, an empty one among them."""

import glob
import gzip
import os
from pathlib import Path

import datasets
import duckdb
import pandas as pd
import polars as pl
import pytest

import tallygram as tg


@pytest.mark.parametrize("extension", ["jsonl", "jsonl.gz", "parquet"])
@pytest.mark.parametrize("empty", [0, 1])
def test_data_frames_read_the_folder(lm, extension, empty):
    good = Path("train.txt").read_text().splitlines()[:20]
    os.mkdir("in")
    for shard in range(3):
        frame = pl.DataFrame({"text": ["zzz qqq xxx"] if shard == empty else good})
        path = Path(f"in/{shard}.{extension}")
        if extension == "parquet":
            frame.write_parquet(path)
        else:
            lines = frame.write_ndjson().encode()
            path.write_bytes(gzip.compress(lines) if extension.endswith("gz") else lines)
    limit = (max(lm.perplexity([text]) for text in good) + lm.perplexity(["zzz qqq xxx"])) / 2
    chosen = tg.Filter(lm, max_perplexity=limit, allow="all")
    chosen.run("in", "out", add_scores=True)

    is_parquet = extension == "parquet"
    pieces = (pd.read_json(path, lines=True) for path in sorted(glob.glob("out/*")))
    kind = "parquet" if is_parquet else "json"
    for texts in [
        (pl.read_parquet("out") if is_parquet else pl.scan_ndjson("out").collect())["text"],
        (pd.read_parquet("out") if is_parquet else pd.concat(pieces))["text"],
        duckdb.sql(f"select text from 'out/*.{extension}'").df()["text"],
        datasets.load_dataset(kind, data_dir="out", split="train", cache_dir="cache")["text"],
    ]:
        assert list(texts) == good * 2
    with pytest.warns(UserWarning, match="had finished 3 of 3 shards"):
        chosen.run("in", "out", add_scores=True)
