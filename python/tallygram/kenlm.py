"""The API of KenLM's Python module. The distribution `tallygram-kenlm` offers it as `kenlm`."""

from ._native import kenlm as _classes

ARPALoadComplain = _classes.ARPALoadComplain
Config = _classes.Config
FullScoreReturn = _classes.FullScoreReturn
LanguageModel = Model = _classes.Model
LoadMethod = _classes.LoadMethod
State = _classes.State

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
]
