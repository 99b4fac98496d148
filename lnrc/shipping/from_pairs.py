"""`lnrc train`: from a file of pairs to a model's folder."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lnrc.auditing.pair_keys import PairFinder, pair_key
from lnrc.auditing.review import COLUMN, Corrections, Review, Verdicts, as_sources
from lnrc.config.dataset import file_options
from lnrc.config.noise import Noise
from lnrc.config.settings import Params
from lnrc.config.spec_file import load_train_spec
from lnrc.corpus.corpus import Corpus
from lnrc.encoders.encoder import encoder_advice
from lnrc.execution.sweep import run_cell
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import Part, Quality, SavedModel, model_destination, save_model
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus
from lnrc.methods import METHODS
from lnrc.methods.lexical import LexicalOnly
from lnrc.methods.with_label_model import encoder_of
from lnrc.plugins.registry import find_method
from lnrc.reading.formats.opening import Source
from lnrc.search.plan import Cell, plan_one_method
from lnrc.shipping.assemble import Draft, assemble
from lnrc.shipping.baseline import cosine_model, is_clearly_behind
from lnrc.shipping.thresholds import Aim, Threshold, measure
from lnrc.training.in_process import local_resources, train_run
from lnrc.training.run import Run
from lnrc.utils.errors import InputError

Entry = str | Mapping[str, Any]
_FEW_OF_A_CLASS, _FEWEST_FOR_A_NETWORK = 20, 4000
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class _Scores:
    dev: Quality
    test: Quality | None = None
    new_sentences: Quality | None = None
    """On the test pairs that share no sentence with train or dev, if some others do."""


@dataclass(frozen=True)
class Baseline(_Scores):
    """The scores of the plainest rival, whose threshold has the same aim as the model's."""

    name: str


@dataclass(frozen=True)
class Trained(_Scores):
    """What `lnrc train` reports. Scores are against the labels as given, which are unverified."""

    folder: str
    method: str
    train_pairs: int
    best_epoch: int | None
    threshold: float
    baseline: Baseline
    choice: Threshold
    """What the threshold was chosen for, and what others would give."""
    part: Part | None
    """A fine-tuned transformer by itself, as sentence-transformers opens and scores it."""
    estimated_noise_rates: tuple[float, float] | None
    """For negatives and for positives."""
    review: Review | None
    searched: Params
    """What a search chose, if there was one."""
    advice: str | None
    """What a pretrained encoder would add, if the method could have used one."""


def train(
    pairs: Source,
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    dev: Source | None = None,
    test: Source | None = None,
    method: Entry | None = None,
    encoder: str | None = None,
    model: Entry | None = None,
    epochs: int | None = None,
    trials: int | None = None,
    noise_rate: float | None = None,
    corrections: Corrections = None,
    metric: str | None = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
    split_by: str | None = None,
    seed: int = 0,
    device: str = "auto",
    engine: str = "auto",
    **options: Any,
) -> Trained:
    """Train on a file or a DataFrame, and write the model to the folder `out`.

    The method is `guided`, or on few pairs `lexical`, unless a keyword asks for a network.
    `method` and `model` are written as in a spec, and `overrides` are KEY=VALUE strings for the
    model, the training and the search. `noise_rate` is for methods that must be told one. With
    `trials`, the learning rate, the dropout and the method's parameters are searched by halving.
    `encoder` adds a pretrained one to the label model of `guided` or `lexical`. The threshold is
    set for a `metric`, a `target_precision` or a `target_recall`, on the estimated true labels.
    """
    aim = Aim.of(metric, target_precision, target_recall)
    dataset = file_options(options, split_by=split_by)
    is_default = not any((method, model, epochs, trials, overrides, dataset.vectors))
    method = _with_encoder(method or "guided", encoder) if encoder else method or "guided"
    asked = {"method": method, "model": model, "epochs": epochs, "trials": trials}
    search = {"pruner": "halving", "metric": aim.metric or "accuracy"}
    noise = Noise.parse({"kind": "given", "assumed": noise_rate}, "--noise-rate")
    space = plan_one_method(spec := load_train_spec(asked | {"search": search}, overrides), noise)
    folder, resources = model_destination(out), local_resources(device, engine)

    given = {"train": pairs, "dev": dev, "test": test}
    loaded = load_files({role: each for role, each in given.items() if each is not None}, dataset)
    # The labels as given are split, so that a correction moves no pair.
    whole, summary = make_corpus(loaded, dataset, held_out=["dev"])
    corpus, review = replace(whole.without_test(), is_for_use=True), None
    if reviews := as_sources(corrections):
        verdicts = Verdicts(PairFinder(loaded.source.files["train"]), reviews, out=None)
        if review := verdicts.report():
            splits = corpus.train, corpus.dev
            keys = (map(pair_key, *corpus.sides(split.pairs)) for split in splits)
            mended = [
                s.with_verdicts(verdicts.labels(k)) for s, k in zip(splits, keys, strict=True)
            ]
            corpus = replace(corpus, train=mended[0], dev=mended[1])
        else:
            _log.warning("The corrections have nothing under %s. Were they saved?", COLUMN)
    if count := summary.train_pairs_left_out:
        _log.info("Pairs left out of train because dev or test has them: %d.", count)
    if count := summary.dev_pairs_left_out:
        _log.info("Pairs left out of dev because test has them: %d.", count)
    if count := summary.seen_test_pairs:
        _log.warning("Test pairs that share a sentence with train or dev: %d.", count)
    if np.bincount(corpus.dev.labels, minlength=2).min() < _FEW_OF_A_CLASS:
        _log.warning("Dev has under %d pairs of a class, so its scores are rough.", _FEW_OF_A_CLASS)

    config, params = space.first, Params()
    if is_default and len(corpus.train) < _FEWEST_FOR_A_NETWORK:
        _log.info("So few pairs teach a network nothing more. --method guided trains one anyway.")
        config = replace(config, method=LexicalOnly(encoder=str(encoder or "")))
    config.model.warn_of_cuts(corpus, corpus.train.pairs)
    if spec.trials > 1:
        cell = Cell(corpus, space, spec.trials, [seed], spec.search)
        params, record, weights = run_cell(cell, resources)
        config = space.base.with_values(params)
    else:
        result = train_run(Run(corpus, config, seed), resources).result()
        record, weights = result.record, result.weights or b""

    pretrained, device, reading = encoder_of(config.method), resources.device, loaded.source.options
    with TemporaryDirectory() as scratch:
        saved = assemble(corpus, reading, config, record, weights, pretrained, scratch)
        draft, truth = Draft.of(saved, corpus, device).calibrated(config, record)
        rival = Draft.of(cosine_model(saved, corpus, pretrained), corpus, device)
        if is_clearly_behind(draft.on_dev, rival.on_dev, corpus.dev.labels):
            said = "On dev, %s is clearly behind %s, so that is saved in its place."
            _log.warning(said, saved.card.method, rival.saved.card.method)
            draft = rival
        saved, choice = draft.finished(truth, aim := aim.or_for(config.metric))
        saved, plain = (_tested(m, whole, device) for m in (saved, rival.aimed_at(truth, aim)))
        save_model(saved := draft.completed(saved, truth, aim, whole), folder)
    return Trained(
        folder=str(folder),
        method=saved.card.method,
        train_pairs=len(corpus.train),
        best_epoch=record.best_epoch,
        threshold=saved.card.threshold,
        baseline=Baseline(plain.card.method, **plain.card.quality),
        choice=choice,
        part=saved.card.part,
        estimated_noise_rates=record.estimated_rates,
        review=review,
        searched={name: params[name] for name in space.axes if name in params},
        advice=encoder_advice(corpus) if saved.lexical and not pretrained else None,
        **saved.card.quality,
    )


def _with_encoder(method: Entry, encoder: str) -> Entry:
    entry: dict[str, Any] = {"name": method} if isinstance(method, str) else dict(method)
    if "encoder" not in find_method(str(entry.get("name"))).key_names():
        served = [name for name, kind in METHODS.items() if "encoder" in kind.key_names()]
        raise InputError(
            f"--encoder serves the methods {' and '.join(served)}, not {entry.get('name')}. "
            f"To fine-tune it with another method, give --model siamese:{encoder}."
        )
    return entry | {"params": {**entry.get("params", {}), "encoder": str(encoder)}}


def _tested(saved: SavedModel, corpus: Corpus, device: str) -> SavedModel:
    test, new, threshold = corpus.test, corpus.new_test_rows, saved.card.threshold
    if not len(test):
        return saved
    found = Classifier(saved, device).probabilities(*corpus.sides(test.pairs))
    quality = {"test": measure(found, test.labels, threshold)}
    if new is not None and len(new):
        quality["new_sentences"] = measure(found[new], test.labels[new], threshold)
    return saved.with_card(quality=saved.card.quality | quality)
