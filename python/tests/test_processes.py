"""Pickles, threads, processes, progress and Ctrl-C."""

import itertools
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tallygram as tg

posix_only = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


def test_a_mapped_model_pickles_as_its_path(lm, held_out, monkeypatch, folder):
    lm.save("m.tgm")
    pickled = pickle.dumps(tg.LanguageModel.load("m.tgm", lowercase=True))
    monkeypatch.chdir(folder.parent)
    assert len(pickled) < 500
    assert pickle.loads(pickled).score(held_out[0].upper()) == lm.score(held_out[0])


def test_a_pickle_notices_another_model_at_its_path(lm):
    lm.save("m.tgm")
    pickled = pickle.dumps(tg.LanguageModel.load("m.tgm"))
    tg.LanguageModel.train(["a b"]).save("m.tgm")
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled)


def test_any_other_model_pickles_whole(lm, held_out):
    lm.save("m.arpa")
    models = {"trained": lm, "read": tg.LanguageModel.load("m.arpa")}
    classifier = tg.Classifier(models, {"trained": 1, "read": 3})
    Path("m.arpa").unlink()
    for model in models.values():
        again = pickle.loads(pickle.dumps(model))
        assert (again.evaluate(held_out), again.summary) == (
            model.evaluate(held_out),
            model.summary,
        )
    assert pickle.loads(pickle.dumps(classifier)).classify("w1é") == classifier.classify("w1é")


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_processes(lm, train, method):
    lm.save("m.tgm")
    model = tg.LanguageModel.load("m.tgm")
    expected = model.score_batch(train * 5, threads=2).tolist()
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map_async(model.score_batch, [train * 5] * 2).get(timeout=120)
        assert pool.apply(tg.LanguageModel.train, (train, 3)).info == lm.info
    assert [result.tolist() for result in results] == [expected] * 2


def test_threads(lm, train):
    def work(seed):
        scores = [lm.score(text) for text in train], lm.score_batch(train).tolist()
        return scores, lm.sample(5, seed=seed, temperature=1 + seed % 2), lm.next_tokens("w1é")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == list(map(work, range(8)))


@posix_only
def test_the_gil_is_released():
    """The pipe ends only if another thread can run while training waits for it."""
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_text, args=["a b\n" * 100_000])
    writer.start()
    assert tg.LanguageModel.train_files(["pipe"]).summary["sentences"] == 100_000
    writer.join()


def test_progress(capsys):
    events = []
    tg.LanguageModel.train_files(["train.txt"], progress=lambda *event: events.append(event))
    size = Path("train.txt").stat().st_size
    assert any(event[1:] == (size, size) for event in events)
    assert len({stage for stage, _, _ in events}) > 2
    assert capsys.readouterr().err == ""
    tg.LanguageModel.train_files(["train.txt"], progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_progress_function_can_stop_a_job():
    with pytest.raises(ZeroDivisionError):
        tg.LanguageModel.train(itertools.repeat("a b"), progress=lambda *_: 1 / 0)


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        lambda lm: tg.LanguageModel.train(itertools.repeat("a b")),
        lambda lm: lm.perplexity(itertools.repeat("a b")),
        lambda lm: lm.sample(10**15),
    ],
)
def test_ctrl_c_stops_an_endless_call(lm, call):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            call(lm)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert lm.score("w1é") < 0


@posix_only
def test_ctrl_c_stops_the_command_and_leaves_no_file():
    process = subprocess.Popen(
        [sys.executable, "-m", "tallygram", "lm", "train", "-", "-o", "m.tgm"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # This is more than a pipe holds, so the command is running when it returns.
    process.stdin.write(b"a b\n" * 100_000)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), process.communicate()[1]) == (130, b"")
    assert sorted(os.listdir()) == ["test.txt", "train.txt"]


def test_the_command_starts_without_numpy():
    code = "import sys, tallygram.__main__, tallygram.kenlm; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_pickle_refuses_a_retrained_file_of_the_same_size(tmp_path):
    def save(alpha):
        trained = tg.LanguageModel.train(["a b"], 2, smoothing="posterior-mean", alpha=alpha)
        trained.save(tmp_path / "m.tgm")

    save(0.1)
    os.utime(tmp_path / "m.tgm", (1, 1))
    pickled = pickle.dumps(tg.LanguageModel.load(tmp_path / "m.tgm"))
    save(0.9)
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled)
