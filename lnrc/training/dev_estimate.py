"""The label model's view of the dev pairs, shared by the runs of a data set, noise and seed."""

from dataclasses import replace

import torch

from lnrc.label_model.dev_estimate import DevEstimate, fit_dev_estimate
from lnrc.label_model.rates import FlipRates
from lnrc.training.run import Run
from lnrc.utils.cache import cached, code_digest
from lnrc.utils.digests import digest_arrays


def dev_estimate(run: Run, device: torch.device) -> DevEstimate:
    """Read it from this machine's cache, or fit it there while any other worker waits."""
    corpus, encoder = run.corpus, run.config.dev_encoder
    encoder = encoder and replace(encoder, device=device.type)
    labels = corpus.train.labels, corpus.dev.labels
    inputs = digest_arrays(*labels, corpus.overlap, corpus.words.content)
    version = encoder and [encoder.revision, repr(encoder.usage)]
    recipe = [code_digest(), run.clean.digest, inputs, version]
    arrays = cached("label-models", recipe, lambda: fit_dev_estimate(corpus, encoder)._asdict())
    return DevEstimate(arrays["log_odds"], FlipRates._make(map(float, arrays["rates"])))
