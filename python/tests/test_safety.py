"""Rival writers, flipped bits, `fork` and a lack of memory."""

import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tallygram as tg

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it forks, or limits memory")


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def run(code):
    return subprocess.run(
        [sys.executable, "-Wignore", "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_threads_that_add_to_one_index_lose_nothing(train):
    index = pickle.loads(pickle.dumps(tg.Index.build(train, ids=range(3000))))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: index.add([f"new{n}"], ids=[f"n{n}"]), range(12)))
    assert [index.search(f"new{n}")[0][0] for n in range(12)] == [f"n{n}" for n in range(12)]


def test_saving_an_index_does_not_undo_the_additions_of_another():
    tg.Index.build(["red fox"]).save("a.tgi")
    first, second = tg.Index.load("a.tgi"), tg.Index.load("a.tgi")
    for text in ["red hen", "red ant"]:
        first.add([text])
        first.save("a.tgi")
        first.save("a.tgi")
    second.add(["blue jay"])
    second.save("b.tgi")
    with pytest.raises(ValueError, match="another writer"):
        second.save("a.tgi")
    assert len(tg.Index.load("a.tgi")) == 3


def test_a_flipped_bit_is_an_error(lm, train):
    for name, saved in [("a.tgm", lm), ("a.tgi", tg.Index.build(train))]:
        saved.save(name)
        data, pickled = Path(name).read_bytes(), pickle.dumps(saved)
        Path(name).write_bytes(flipped(data, len(data) // 2))
        with pytest.raises(ValueError, match="damaged"):
            type(saved).load(name)
        with pytest.raises(ValueError, match="damaged"):
            pickle.loads(flipped(pickled, len(pickled) // 2))
        type(saved).load(name, verify=False)
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickle.dumps(tg.LanguageModel.load("a.tgm", verify=False)))


@linux_only
def test_a_large_file_that_is_rewritten_in_place_gives_no_answers():
    texts = [f"a{n} b{n} c{n}" for n in range(60_000)]
    tg.LanguageModel.train(texts).save("a.tgm")
    tg.Index.build(texts).save("a.tgi")
    model, index = tg.LanguageModel.load("a.tgm"), tg.Index.load("a.tgi")
    command = [sys.executable, "-m", "tallygram", "lm", "score", "a.tgm", "-"]
    scoring = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0)
    scoring.stdin.write(b"a1 b1\n")
    assert scoring.stdout.readline()
    tg.LanguageModel.train([*texts, *map(str.upper, texts)]).save("b.tgm")
    for name in ["a.tgm", "a.tgi"]:
        shutil.copyfile("b.tgm", name)
    for call in [model.score, model.next_tokens, index.search]:
        with pytest.raises(OSError, match="overwritten"):
            call("a1 b1")
    printed, message = scoring.communicate(b"a1 b1\n")
    assert (scoring.returncode, printed) == (1, b"")
    assert message.startswith(b"error: a model or an index was overwritten")


def test_the_pages_of_our_parquet_have_checksums(lm, train):
    pq.write_table(pa.table({"text": train}), "in.parquet", compression="none")
    lm.score_files(["in.parquet"], "out.parquet")
    assert (
        pq.read_table("out.parquet", page_checksum_verification=True)["text"].to_pylist() == train
    )
    data = Path("out.parquet").read_bytes()
    Path("out.parquet").write_bytes(flipped(data, data.index(train[0].encode())))
    with pytest.raises(OSError, match="checksum"):
        pq.read_table("out.parquet", page_checksum_verification=True)
    with pytest.raises(ValueError, match="checksum"):
        lm.evaluate(Path("out.parquet"))


@linux_only
@pytest.mark.parametrize(
    "made",
    [
        "tg.LanguageModel.train(' '.join(map(str, row)) for row in rng.zipf(1.3, (20_000, 9)))",
        "tg.Categorical(rng.dirichlet(numpy.ones(2_000_000)))",
    ],
)
def test_a_child_can_sample_while_its_parent_is_preparing_to(made):
    ended = run(f"""
        import os, pickle, signal, threading, time, numpy, tallygram as tg
        rng = numpy.random.default_rng(1)
        pickled = pickle.dumps({made})
        for delay in [0.002, 0.005, 0.02]:
            fresh = pickle.loads(pickled)
            thread = threading.Thread(target=fresh.sample, args=[40_000])
            thread.start()
            time.sleep(delay)
            if (child := os.fork()) == 0:
                signal.alarm(20)
                fresh.sample(40_000)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
            thread.join()
    """)
    assert ended.returncode == 0, ended.stderr


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "lm.score(line)",
        "lm.score_batch([line, line])",
        "tg.LanguageModel.train([line])",
        "tg.LanguageModel.train(f'w{n} x{n}' for n in range(10**9))",
        "tg.LanguageModel.train_files(['/dev/zero'])",
        "tg.Index.build(['a b'] * 10**7)",
        "tg.Aligner.train((f'w{n}', f'x{n}') for n in range(10**9))",
    ],
)
def test_an_allocation_that_fails_is_a_memory_error(call, monkeypatch):
    monkeypatch.setitem(os.environ, "OPENBLAS_NUM_THREADS", "1")
    ended = run(f"""
        import resource, numpy, tallygram as tg
        lm, line = tg.LanguageModel.train(["a b"]), "a b " * 10_000_000
        expected = lm.score("a b")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (100 << 20), resource.RLIM_INFINITY))
        try:
            {call}
        except MemoryError:
            print(tg.LanguageModel.train(["a b"]).score("a b") == lm.score("a b") == expected)
    """)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "True\n", "")
