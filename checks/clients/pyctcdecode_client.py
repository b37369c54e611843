"""Decodes noisy spellings of sentences with pyctcdecode, before and after saving its decoder."""

import json
import multiprocessing
import string
import sys
import tempfile
from pathlib import Path

import kenlm
import numpy as np
from pyctcdecode import BeamSearchDecoderCTC, build_ctcdecoder

LABELS = ["", " ", *string.ascii_lowercase]


def logits(sentence, rng):
    frames = [LABELS.index(label) for letter in sentence for label in (letter, "")]
    return 5.5 * np.eye(len(LABELS))[frames] + rng.normal(0, 1.3, (len(frames), len(LABELS)))


model, text = sys.argv[1:]
rng = np.random.default_rng(0)
batch = [logits(line[:40], rng) for line in Path(text).read_text().splitlines()[:12]]
decoder = build_ctcdecoder(LABELS, model)
with tempfile.TemporaryDirectory() as folder:
    decoder.save_to_dir(folder)
    reloaded = BeamSearchDecoderCTC.load_from_dir(folder)
with multiprocessing.get_context("fork").Pool(2) as pool:
    results = {
        "module": kenlm.Model.__module__,
        "transcripts": [decoder.decode(frames, beam_width=20) for frames in batch],
        "reloaded": reloaded.decode_batch(pool, batch, beam_width=20),
        "without_model": build_ctcdecoder(LABELS).decode(batch[0], beam_width=20),
    }
print(json.dumps(results))
