"""What a pretrained model's own files say about how to score a pair of texts with it."""

import json
import re
from functools import cache

from lnrc.config.settings import Record
from lnrc.encoders.pretrained import match_class, read_model_file, refuse_remote_code

_E5_PREFIX = "query: "
_E5_NAME = re.compile(r"(?i)(^|[/_-])e5-(small|base|large)(?!.*instruct)")
_SYMMETRIC_PROMPTS = "sts", "sentence-similarity", "text-matching", "pairclassification"


class Usage(Record):
    """Where a model needs more than its architecture and sentence-transformers' defaults say."""

    reranker: bool = False
    """Whether it scores pairs, although it is not built for sequence classification."""
    match: int | None = None
    """A cross-encoder's output for a match, if that is neither `entailment` nor the last."""
    prompt: str | None = None
    """What goes before each text, if the model has no default prompt."""


@cache
def read_usage(source: str, revision: str) -> Usage:
    """Read the usage from a model's configuration and card. Refuses one that needs its own code."""
    refuse_remote_code(source, revision)
    config, settings = (
        json.loads(read_model_file(source, revision, name) or "{}")
        for name in ("config.json", "config_sentence_transformers.json")
    )
    architectures = " ".join(config.get("architectures") or ())
    if "SequenceClassification" in architectures:
        names = [name.lower() for _, name in sorted(config.get("id2label", {}).items())]
        match = match_class(names)
        is_usual = match == len(names) - 1 or "entailment" in names
        return Usage(match=None if is_usual else match)
    modules = read_model_file(source, revision, "modules.json")
    card = read_model_file(source, revision, "README.md")
    is_ranker = "rerank" in source.rpartition("/")[2].lower() or "text-ranking" in card
    is_causal = "ForCausalLM" in architectures and "Pooling" not in modules
    if settings.get("model_type") == "CrossEncoder" or (is_causal and is_ranker):
        return Usage(reranker=True)
    if settings.get("default_prompt_name"):
        return Usage()
    prompts = {name.lower(): text for name, text in (settings.get("prompts") or {}).items()}
    # E5 was trained with this prefix on both texts of a symmetric task.
    is_e5 = prompts.get("query") == _E5_PREFIX or f'"{_E5_PREFIX}"' in card
    fallback = _E5_PREFIX if is_e5 or _E5_NAME.search(source) else None
    return Usage(prompt=next(filter(None, map(prompts.get, _SYMMETRIC_PROMPTS)), fallback))
