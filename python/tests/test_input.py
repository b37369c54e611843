"""What the shared readers do for every call."""

import os
import signal
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tallygram as tg


def test_u_feff_is_a_character_in_the_first_text_too(lm):
    texts = ["\ufeffw1é w2é"]
    assert lm.evaluate(texts)["log10_prob"] == pytest.approx(lm.score(texts[0]))
    assert lm.evaluate(texts)["oov"] == 1


def test_a_path_reaches_into_a_parquet_struct(lm):
    pq.write_table(pa.table({"id": [1, 2], "post": [{"en": "w1é", "n": 1}, None]}), "a.parquet")
    nested = lm.evaluate(tg.Files("a.parquet", field="post.en"))
    assert nested["log10_prob"] == pytest.approx(lm.score("w1é"))
    with pytest.raises(ValueError, match=r'"id", "post\.en", "post\.n"'):
        lm.evaluate(tg.Files("a.parquet"))


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("has_writer", [True, False])
def test_ctrl_c_stops_a_wait_for_a_pipe(lm, folder, has_writer):
    pipe = folder / "pipe"
    os.mkfifo(pipe)
    writer = os.open(pipe, os.O_RDWR) if has_writer else None
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            lm.evaluate(pipe)
    finally:
        signal.signal(signal.SIGINT, previous)
        os.close(writer or os.open(pipe, os.O_RDWR))


@pytest.mark.skipif(os.name != "posix", reason="it makes a named pipe")
def test_a_pipe_gives_what_its_file_does(lm, folder):
    os.mkfifo("pipe")
    text = (folder / "train.txt").read_bytes()
    threading.Thread(target=(folder / "pipe").write_bytes, args=[text]).start()
    assert lm.evaluate(folder / "pipe") == pytest.approx(lm.evaluate(folder / "train.txt"))
