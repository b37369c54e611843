"""Gives perplexities by datatrove's KenlmModel, from local files that are put in its cache."""

import json
import shutil
import sys
from pathlib import Path

import kenlm
from datatrove.io import strip_protocol
from datatrove.utils._import_utils import check_required_dependencies
from datatrove.utils.perplexity import MODEL_REPO, KenlmModel
from huggingface_hub import cached_assets_path, hf_hub_url

model, pieces, text = sys.argv[1:]
cache = cached_assets_path(library_name="datatrove", namespace="default", subfolder="default")
for file, name in [(model, "local/en.arpa.bin"), (pieces, "local/en.sp.model")]:
    cached = cache / strip_protocol(hf_hub_url(MODEL_REPO, name)).replace("/", "_")
    shutil.copy(file, cached)
    Path(f"{cached}.completed").touch()

check_required_dependencies("perplexity", ["kenlm"])
scorer = KenlmModel.from_pretrained("local", "en")
perplexities = [scorer.get_perplexity(line) for line in Path(text).read_text().splitlines()[:500]]
print(json.dumps({"module": kenlm.Model.__module__, "perplexities": perplexities}))
