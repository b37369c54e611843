"""Scoring and filtering on Ray give what the command gives."""

import gzip
import json
import os
import random
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import tallygram as tg


@pytest.fixture
def records(held_out, lm, train):
    """With many ties, and some without words. They are also in crawl/, and models beside it."""
    rng = random.Random(3)
    texts = [*held_out[-40:], None, "", "w1é w2é\nw3é", "w0é " * 40, "-=-=-"]
    rows = [{"id": 2**62 + n, "text": rng.choice(texts), "tags": [n]} for n in range(600)]
    Path("crawl/deeper").mkdir(parents=True)
    for number, name in enumerate(["a.jsonl", "b.jsonl.gz", "deeper/c.jsonl", "e.jsonl"]):
        lines = "".join(json.dumps(row) + "\n" for row in rows[200 * number :][:200]).encode()
        Path("crawl", name).write_bytes(gzip.compress(lines) if name.endswith("gz") else lines)
    lm.save("good.tgm")
    tg.LanguageModel.train(train[:300], order=2).save("general.arpa")
    return rows


@pytest.fixture
def dataset(ray, records):
    table = pa.Table.from_pylist(records)
    return ray.data.from_arrow([*(table[n : n + 50] for n in range(0, 600, 50)), table[:0]])


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def shards_of(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in files if path.name[0] != "."}


def test_scores_are_the_commands_though_an_actor_is_killed(tr, dataset, command, workers, folder):
    def stall(batch):
        """Ray fuses it into the actors. All must take part, and the last rows await the kill."""
        (folder / f"{os.getpid()}.pid").touch()
        is_late, deadline = batch["id"][0].as_py() - 2**62 >= 500, time.monotonic() + 60
        while len(list(folder.glob("*.pid"))) < 2 or (is_late and not (folder / "killed").exists()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return batch

    # Only a file of some megabytes is mapped.
    tg.LanguageModel.train((f"w{n}é w{n + 1}é" for n in range(200_000)), order=2).save("good.tgm")
    stalled = dataset.map_batches(stall, batch_format="pyarrow", num_cpus=0.1)
    rows = []
    for batch in tr.score(stalled, "good.tgm", prefix="lm_").iter_batches(
        batch_size=None, batch_format="pyarrow", prefetch_batches=0
    ):
        if not rows:
            actors = workers.named("ray::MapWorker")
            assert {f"{pid}.pid" for pid in actors} == {file.name for file in folder.glob("*.pid")}
            assert all("good.tgm" in workers.read(f"/proc/{pid}/maps") for pid in actors)
            assert workers.kill_one("ray::MapWorker", seconds=10)
            Path("killed").touch()
        rows += batch.to_pylist()
    assert rows == command("lm score good.tgm crawl --prefix lm_")


@pytest.mark.parametrize(
    "flags, options",
    [
        ("--max-perplexity 60 --min-perplexity 20", {"max_perplexity": 60, "min_perplexity": 20}),
        ("--keep 30% --allow repetition", {"keep": "30%", "allow": "repetition"}),
        ("--keep 30% --add-scores", {"keep": "30%", "add_scores": True}),
        (
            "--buckets --against general.arpa --add-scores --prefix a_",
            {"buckets": True, "against": "general.arpa", "add_scores": True, "prefix": "a_"},
        ),
    ],
)
def test_filtering_gives_the_commands_records(tr, dataset, command, lm, flags, options):
    [summary] = command(f"lm filter good.tgm crawl -o kept.jsonl {flags}")
    assert summary["kept"] > 50
    assert tr.filter(dataset, lm, **options).take_all() == lines_of("kept.jsonl")

    [summary] = command(f"lm filter good.tgm crawl -o own {flags}")
    assert tr.filter_files("crawl", "shards", lm, **options) == summary
    assert shards_of("shards") == shards_of("own")


def test_the_pool_has_the_size_that_is_asked_for(ray, tr, dataset, lm):
    asked = ray.data.ActorPoolStrategy(size=3)
    for options in [{"compute": asked}, {"concurrency": 3}]:
        assert tr.score(dataset, lm, **options)._logical_plan.dag.compute == asked


def test_marking_instead_of_dropping(ray, tr, dataset, records, lm):
    rows = tr.filter(dataset, lm, keep=0.5, drop=False, compute=ray.data.ActorPoolStrategy(size=1))
    mask = tg.Filter(lm, keep=0.5).mask([row["text"] for row in records])
    assert rows.take_all() == [
        row | {"kept": is_in} for row, is_in in zip(records, mask, strict=True)
    ]


def test_a_model_without_a_file_is_queried_in_the_object_store(ray, tr):
    from tallygram.ray._cluster import SharedModel

    words = np.random.default_rng(1).integers(0, 50_000, (60_000, 10)).astype(str).tolist()
    model = tg.LanguageModel.train(words)

    @ray.remote
    def growth(shared):
        def own_bytes():
            return 1024 * int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0])

        before = own_bytes()
        opened = shared.open()
        opened.verify()
        return own_bytes() - before, opened.score(words[0])

    grown, score = ray.get(growth.remote(SharedModel(model)))
    assert score == model.score(words[0]) and grown < model.info["bytes"] / 4


def test_files_resume_and_survive_a_killed_worker(tr, records, command, workers, train):
    text = json.dumps({"text": "\n".join(train)}) + "\n"
    for number in range(4):
        Path(f"crawl/long{number}.jsonl").write_text(text * 60)
    [summary] = command("lm filter good.tgm crawl -o own --rejected own-rest --keep 40%")
    killed = []

    def kill_then_stop(stage, done, total):
        if stage == "Scoring" and done == 0:
            killed.append(workers.kill_one("ray::tallygram.scoring", seconds=10))
        if stage == "Writing" and done == 3:
            raise KeyboardInterrupt

    options = {"keep": "40%", "rejected": "rest"}
    with pytest.raises(KeyboardInterrupt):
        tr.filter_files("crawl", "kept", "good.tgm", progress=kill_then_stop, **options)
    assert killed == [True]
    assert tr.filter_files("crawl", "kept", "good.tgm", **options) == summary | {"resumed": 3}
    assert (shards_of("kept"), shards_of("rest")) == (shards_of("own"), shards_of("own-rest"))


def test_scoring_files_with_their_options(tr, lm):
    for name in "ab":
        Path(f"{name}.csv").write_bytes("Body;n\r\nw1é w2é;1\r\nw9é;2\r\n".encode("cp1252"))
    files = tg.Files(["a.csv", "b.csv"], field="body", encoding="windows-1252")
    assert tr.score_files(files, "shards", lm) == lm.score_files(files, "own/")
    assert shards_of("shards") == shards_of("own") and len(shards_of("own")) == 2


def test_mistakes_are_named(tr, dataset, lm):
    with pytest.raises(Exception, match="already a column 'perplexity'"):
        # Ray keeps a failed Dataset's actors for as long as the exception, which pytest may hold.
        tr.score(dataset.rename_columns({"id": "perplexity"}), lm, num_cpus=0).take_all()
    Path("crawl/f.jsonl").write_text('{"text": "w1é"}\n{"text"\n')
    Path("scored.jsonl").write_text('{"text": "w1é", "oov": 1}\n')
    for call, error, message in [
        (lambda: tr.score("crawl", lm), TypeError, "Paths go to score_files"),
        (lambda: tr.score_files("crawl", "s3://bucket/out", lm), ValueError, "is a URL"),
        (lambda: tr.score_files("crawl", "out", lm, threads=3), ValueError, "than 2 cores"),
        (lambda: tr.score_files("scored.jsonl", "again", lm), ValueError, "a prefix=$"),
        (lambda: tr.filter(dataset, lm), TypeError, "give against, or one of keep"),
        (lambda: tr.filter(dataset, lm, keep=30), ValueError, "from 0% to 100%"),
        (lambda: tr.score(dataset, lm, lowercase=True), TypeError, "LanguageModel.load"),
        (lambda: tr.score(dataset, "absent.tgm"), FileNotFoundError, "absent.tgm"),
        (lambda: tr.score_files("crawl", "test.txt", lm), ValueError, "write a folder"),
        (lambda: tr.score_files("crawl", "out", lm), ValueError, "f.jsonl, line 2"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_the_manuals_example(tr, records):
    manual = (Path(__file__).parents[3] / "docs/ray.md").read_text(encoding="utf-8")
    Path("good").mkdir()
    Path("train.txt").rename("good/train.txt")
    Path("crawl/e.jsonl").unlink()
    names = {}
    exec(manual.split("```python\n")[1].split("```")[0], names)
    texts = [row["text"] for row in records]
    kept = tg.Filter(tg.LanguageModel.load("good.tgm"), max_perplexity=50).mask(texts).sum()
    assert names["summary"]["records"] == len(records) and names["best"].count() == kept > 0
