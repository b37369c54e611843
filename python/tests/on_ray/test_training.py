"""Training on Ray gives the bytes that training in this process does."""

import gc
import gzip
import json
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import tallygram as tg


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """Enough text for dozens of shards of n-grams, in files of three kinds."""
    folder, rng = tmp_path_factory.mktemp("shards"), np.random.default_rng(1)
    words = np.array([f"w{rank}é" for rank in range(20_000)], dtype=object)
    for number in range(6):
        ranks = (len(words) ** rng.random((25_000, 12))).astype(int)
        lines = [" ".join(row) for row in words[ranks]]
        if number % 3 == 0:
            (folder / f"{number}.txt").write_text("\n".join(lines), encoding="utf-8")
        elif number % 3 == 1:
            (folder / f"{number}.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode(), 1))
        else:
            records = [json.dumps({"text": line}) for line in [*lines, None]]
            (folder / f"{number}.jsonl").write_text("\n".join(records))
    return folder


@pytest.fixture(scope="module")
def expected(shards, tmp_path_factory):
    path = tmp_path_factory.mktemp("expected") / "model.tgm"
    model = tg.LanguageModel.train_files(shards, order=4)
    model.save(path)
    return path.read_bytes(), model.summary


def test_several_workers_estimate_the_same_model(tr, shards, expected, folder):
    before = set(folder.iterdir())
    # The first run also waits for the workers to start, of which one may be early.
    runs = [tr.train(shards, "model.tgm", 4, partitions=count) for count in (3, 24)]
    assert Path("model.tgm").read_bytes() == expected[0]
    assert set(folder.iterdir()) - before == {folder / "model.tgm"}

    stages = {stage["name"]: stage for stage in runs[1].pop("stages")}
    assert 0 < runs[1]["largest_shard"] < sum(runs[1]["ngrams"]) / 10
    assert runs[1] | {"scratch_bytes": 0} == expected[1]
    assert 0 < runs[1]["scratch_bytes"] < sum(stage["bytes_written"] for stage in stages.values())
    for name in ("count", "estimate", "write"):
        assert stages[name]["tasks"] == 24 and stages[name]["workers"] > 1


def test_killing_workers_changes_nothing(tr, shards, expected, workers):
    killed = []

    def kill_in_each_stage(stage, done, total):
        is_due = done == 0 and stage in ("read", "count", "estimate", "write")
        if is_due and workers.kill_one(f"ray::tallygram.{stage}", seconds=10):
            killed.append(stage)

    tr.train(shards, "model.tgm", 4, progress=kill_in_each_stage)
    assert len(killed) >= 3, killed
    assert Path("model.tgm").read_bytes() == expected[0]


@pytest.mark.parametrize(
    "name, flags, options",
    [
        ("m.arpa.gz", "--prune 0,1 --smoothing katz", {"prune": [0, 1], "smoothing": "katz"}),
        ("m.tgm", "--compact --tokens chars", {"compact": True, "tokens": "chars", "threads": 2}),
        (
            "m.tgm",
            "--vocabulary-size 9 --count-unknown",
            {"vocabulary_size": 9, "count_unknown": True},
        ),
        ("m", "--to arpa --vocabulary test.txt", {"to": "arpa", "vocabulary": "test.txt"}),
    ],
)
def test_options_are_the_commands(tr, command, name, flags, options):
    command(f"lm train train.txt test.txt --order 3 -o own.{name} {flags}")
    Path("shared").mkdir()
    tr.train(["train.txt", "test.txt"], name, 3, shared_dir="shared", temp_dir="shared", **options)
    assert Path(name).read_bytes() == Path(f"own.{name}").read_bytes()
    assert not any(Path("shared").iterdir())


def test_a_dataset_gives_the_model_of_its_texts(ray, tr, train):
    # This normaliser makes one sentence of a text's lines.
    texts = [*train, None, "W1É \nW2É"]
    dataset = ray.data.from_items([{"body": text, "n": 1} for text in texts], override_num_blocks=5)
    tr.train(dataset, "model.tgm", 3, field="body", normalize="ccnet")
    tg.LanguageModel.train(texts, 3, normalize="ccnet").save("own.tgm")
    assert Path("model.tgm").read_bytes() == Path("own.tgm").read_bytes()


def test_a_datasets_texts_are_read_as_on_one_machine(ray, tr, train):
    def on_ray(*blocks):
        dataset = ray.data.from_arrow([pa.table({"text": block}) for block in blocks])
        tr.train(dataset, "model.tgm", 2)
        return Path("model.tgm").read_bytes()

    # Some text with a byte order mark is the first of its part.
    marked = ["\ufeffw1é w2é", *train[:500]]
    tg.LanguageModel.train([None, *marked, *marked], 2).save("own.tgm")
    assert on_ray(marked, marked) == Path("own.tgm").read_bytes()
    assert on_ray([text.split(" ") for text in marked] * 2) == Path("own.tgm").read_bytes()
    with pytest.raises(TypeError, match="not int"):
        on_ray([1, 2])


def test_actors_that_are_garbage_give_up_their_cores(ray, tr):
    def await_free_cores(is_expected):
        deadline = time.monotonic() + 30
        while not is_expected(ray.available_resources().get("CPU", 0)):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    gc.disable()
    try:
        # This is how a failed Dataset leaves them.
        cycle = [ray.remote(num_cpus=0.1)(type("Idle", (), {})).remote()]
        cycle.append(cycle)
        await_free_cores(lambda free: free % 1)
        del cycle
        tr.train("train.txt", "model.tgm", 2)
        await_free_cores(lambda free: free == 2)
    finally:
        gc.enable()


def test_progress_is_shown_on_request(tr, capsys):
    tr.train("train.txt", "model.tgm", 2, progress=True)
    assert "read: 0 of 1 tasks\r" in capsys.readouterr().err


def test_a_failure_names_its_cause_and_leaves_everything_as_it_was(tr, folder):
    Path("bad.txt").write_bytes(b"fine\n\xff\n")
    Path("model.tgm").write_text("older")
    before = set(folder.iterdir())

    def interrupt(stage, done, total):
        if stage == "count":
            raise KeyboardInterrupt

    for paths, options, error, message in [
        (["train.txt", "bad.txt"], {}, ValueError, "bad.txt, line 2: not valid UTF-8"),
        ("train.txt", {"progress": interrupt}, KeyboardInterrupt, None),
        ("train.txt", {"smoothing": "dirichlet"}, ValueError, "tuning cannot be spread"),
        ("train.txt", {"smoothin": "katz"}, TypeError, "smoothin"),
        ("train.txt", {"partitions": 0}, ValueError, "from 1 up"),
        ("train.txt", {"threads": 3}, ValueError, "no node has more than 2 cores"),
        ("train.txt", {"shared_dir": "absent"}, FileNotFoundError, "absent"),
        ("absent.txt", {}, FileNotFoundError, "absent.txt"),
        ("model.tgm", {}, ValueError, "also an input"),
        ("-", {}, ValueError, "not a regular file"),
        ([], {}, ValueError, "no files"),
    ]:
        with pytest.raises(error, match=message):
            tr.train(paths, "model.tgm", **options)
        assert set(folder.iterdir()) == before and Path("model.tgm").read_text() == "older"
