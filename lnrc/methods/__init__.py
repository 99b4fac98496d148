"""The methods, one to a file, in the order of the paper's tables, and then the project's own."""

from lnrc.methods.base import Method
from lnrc.methods.co_teaching import CoTeaching
from lnrc.methods.curriculum import Curriculum
from lnrc.methods.forward import Forward
from lnrc.methods.gce import GCE
from lnrc.methods.guided import Guided
from lnrc.methods.lexical import LexicalOnly
from lnrc.methods.noise_layer import NoiseLayer
from lnrc.methods.self_paced import SelfPaced
from lnrc.methods.standard import Standard

__all__ = ["METHODS", "Method", "Standard"]

_PAPERS = Standard, GCE, NoiseLayer, Forward, CoTeaching, SelfPaced, Curriculum
METHODS: dict[str, type[Method]] = {kind.name: kind for kind in (*_PAPERS, LexicalOnly, Guided)}
