"""Gives perplexities by datatrove's KenlmModel, with a local folder as its model hub."""

import json
import shutil
import sys
from pathlib import Path
from urllib.parse import urlparse

import kenlm
from datatrove.utils.perplexity import MODEL_REPO, KenlmModel
from huggingface_hub import hf_hub_url

model, pieces, text = sys.argv[1:]
for file, name in [(model, "local/en.arpa.bin"), (pieces, "local/en.sp.model")]:
    url = urlparse(hf_hub_url(MODEL_REPO, name))
    assert url.scheme == "file", "HF_ENDPOINT must be a folder, so that nothing is downloaded"
    Path(url.path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, url.path)

scorer = KenlmModel.from_pretrained("local", "en")
perplexities = [scorer.get_perplexity(line) for line in Path(text).read_text().splitlines()[:500]]
print(json.dumps({"module": kenlm.Model.__module__, "perplexities": perplexities}))
