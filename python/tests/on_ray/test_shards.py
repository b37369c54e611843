"""A folder that is filtered again after its inputs have changed."""

import os
import shutil

import pytest


def test_the_shard_of_a_renamed_input_stops_the_driver(tr, lm):
    os.mkdir("in")
    shutil.copy("test.txt", "in/a.txt")
    tr.filter_files("in", "out", lm, max_perplexity=100)
    os.rename("in/a.txt", "in/b.txt")
    with pytest.raises(ValueError, match=r"a\.txt, which is gone"):
        tr.filter_files("in", "out", lm, max_perplexity=100)
    os.remove("out/a.txt")
    tr.filter_files("in", "out", lm, max_perplexity=100)
    assert sorted(os.listdir("out")) == [".tallygram-done", ".tallygram-shards", "b.txt"]
