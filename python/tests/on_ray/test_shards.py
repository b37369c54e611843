"""Shards and tasks on a cluster whose inputs change, and whose nodes differ."""

import os
import shutil

import pytest

from tallygram._native import run_shard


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


def test_a_finished_shard_is_not_made_again_where_the_driver_cannot_see_it_yet(lm):
    """As on NFS, which goes on saying that a name is not there."""
    os.mkdir("in")
    shutil.copy("test.txt", "in/a.txt")

    def workers(stage, tasks):
        for index, task in enumerate(tasks):
            receipt = run_shard(task, lm, False)
            os.rename("out/a.txt", "unseen.txt")
            yield index, receipt

    assert lm.score_files("in", "out/", _workers=workers)["resumed"] == 0
    assert not os.path.exists("out/a.txt")
    os.rename("unseen.txt", "out/a.txt")
    with pytest.warns(UserWarning, match="had finished 1 of 1"):
        lm.score_files("in", "out/")


def test_the_tasks_of_a_share_run_in_the_callers_environment(ray, tr, lm, held_out, monkeypatch):
    given, real = [], ray.remote

    def remote(*function, **options):
        given.append(options)
        return real(*function, **options)

    monkeypatch.setattr(ray, "remote", remote)
    placing = {"runtime_env": {"env_vars": {"A": "b"}}, "resources": {"node:127.0.0.1": 0.001}}
    dataset = ray.data.from_items([{"text": text} for text in held_out], override_num_blocks=2)
    assert tr.filter(dataset, lm, keep="100%", allow="all", **placing).count() == len(held_out)
    ours = [options for options in given if options.get("name", "").startswith("tallygram.")]
    assert len(ours) == 2 and all(options | placing == options for options in ours)
