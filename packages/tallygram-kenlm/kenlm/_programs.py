"""KenLM's programs, which are commands of tallygram."""

from functools import partial

from tallygram.__main__ import main

lmplz = partial(main, "lmplz")
query = partial(main, "query")
build_binary = partial(main, "build_binary")
