"""From a finished run to a model, for both `train` and `export`: assemble it, then calibrate it."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch

from lnrc.config.dataset import TextOptions
from lnrc.corpus.corpus import Corpus
from lnrc.encoders.encoder import Encoder
from lnrc.inference.classifier import Classifier, has_blank
from lnrc.inference.model_folder import ModelCard, Part, SavedModel, pair_hashes
from lnrc.label_model.blend import CAUTIOUS_PRIOR, LEXICAL_ALONE, Blend, fit_blend
from lnrc.label_model.dev_estimate import fit_dev_estimate
from lnrc.label_model.rates import FlipRates
from lnrc.loading.vocabulary import load_vectors, locate_vectors
from lnrc.methods.with_label_model import split_export
from lnrc.models.fine_tuned import FineTuned
from lnrc.shipping.for_lists import ready_for_lists
from lnrc.shipping.targets import meet_target, most_flipped
from lnrc.shipping.thresholds import Aim, Threshold, best_threshold, measure
from lnrc.store.records import RunRecord
from lnrc.text.identity import composed
from lnrc.text.sentences import EMPTY
from lnrc.text.vectors import first_words
from lnrc.training.run import RunConfig
from lnrc.training.selection import SELECTIONS, Selection
from lnrc.utils.arrays import Floats
from lnrc.utils.digests import shuffled
from lnrc.utils.errors import LnrcError
from lnrc.utils.metrics import METRICS

COMMON_WORDS, _TRIED_PAIRS, _FEW_MATCHES = 100_000, 1000, 0.05
_log = logging.getLogger(__name__)


def assemble(
    corpus: Corpus,
    text_options: TextOptions,
    config: RunConfig,
    record: RunRecord,
    exported: bytes,
    encoder: Encoder | None,
    scratch: str,
) -> SavedModel:
    """Make a model from a run's weights. It has the words of train and dev, and none of test's.

    A fine-tuned transformer is exported to the folder `scratch`, and read from there until saved.
    """
    path, seen = locate_vectors(text_options), corpus.sentences.take(corpus.seen_sentences)
    own = [corpus.words[number] for number in np.union1d(seen.tokens, [EMPTY]).tolist()]
    words = list(dict.fromkeys([*own, *(first_words(path, COMMON_WORDS) if path else ())]))
    table = load_vectors(words, text_options)
    card = ModelCard(
        method=config.method.name,
        blend=record.blend,
        # Raw rows are not composed, and a model that has learnt such words must still find them.
        composes=sum(word != composed(word) for word in own) < 0.01 * len(own),
        vector_scale=table.scale,
        **text_options.model_dump(include={"language", "clean_text", "max_tokens"}),
    )
    weights, lexical = split_export(safetensors.torch.load(exported), record.blend, corpus, encoder)
    model = config.model if config.method.networks else None
    if isinstance(model, FineTuned) and not model.code:
        model, weights = model.exported(weights, Path(scratch))
    trained_on = np.unique(pair_hashes(*corpus.sides(corpus.train.pairs)))
    return SavedModel(card, words, table.values, model, weights, lexical, trained_on)


@dataclass(frozen=True)
class Draft:
    """A model whose blend and threshold are still to be set. It scores the dev pairs only once."""

    saved: SavedModel
    corpus: Corpus
    device: str
    parts: tuple[Floats, Floats]

    @classmethod
    def of(cls, saved: SavedModel, corpus: Corpus, device: str) -> Self:
        """Score dev. The run scored each pair in one order, and a saved model averages both."""
        parts = Classifier(saved, device).parts(*corpus.sides(corpus.dev.pairs))
        return cls(saved, corpus, device, parts)

    @property
    def on_dev(self) -> Floats:
        """The probability of each dev pair, which is 0 if it has a blank text."""
        is_blank = has_blank(*self.corpus.sides(self.corpus.dev.pairs))
        return self.saved.with_card(threshold=0).card.probabilities(self.parts, is_blank)

    def calibrated(self, config: RunConfig, record: RunRecord) -> tuple[Self, Floats]:
        """Fit the blend on dev. Also returns each dev pair's chance of being a true match."""
        saved, labels, rule = self.saved, self.corpus.dev.labels, SELECTIONS[config.selection]
        encoder = config.dev_encoder if record.recipe.get("selects_with_encoder") else None
        encoder = encoder and replace(encoder, device=self.device)
        estimate = fit_dev_estimate(self.corpus, encoder) if rule.needs_estimate else None
        blends, is_calibrated = [saved.card.blend], bool(saved.lexical)
        # Where words say nothing of the labels, there is no label model to hold the network to.
        if saved.model and saved.lexical and (rates := record.estimated_rates):
            cautious = fit_blend(*self.parts, labels, FlipRates(*rates), CAUTIOUS_PRIOR)
            blends = [cautious, LEXICAL_ALONE] if cautious.network > 0 else [LEXICAL_ALONE]
        if not saved.model and METRICS[config.metric].moves_threshold:
            blends = [LEXICAL_ALONE]
        selection = rule(labels, config.metric, estimate)
        blend = _choose_blend(blends, self.parts, selection, is_calibrated)
        if saved.model and not blend.network:
            _log.info("The network adds nothing on dev, so the label model answers alone.")
        # Judged for accuracy, a probability keeps its meaning, whatever the threshold will be.
        for_accuracy = rule(labels, "accuracy", estimate)
        judged = for_accuracy.judge(blend.log_odds(*self.parts), is_calibrated)
        saved = saved.with_card(blend=blend.rescaled(judged.scale, judged.cut))
        truth, verdicts = judged.truth, self.corpus.dev.verdicts
        truth = truth if verdicts is None else np.where(verdicts < 0, truth, verdicts)
        return replace(self, saved=saved), truth

    def aimed_at(self, truth: Floats, aim: Aim) -> SavedModel:
        """Return a rival at the threshold for an aim, or if it cannot meet that, as it is."""
        try:
            return self._at(self._choose(self.on_dev, truth, aim).threshold)
        except LnrcError:
            return self._at(self.saved.card.threshold)

    def finished(self, truth: Floats, aim: Aim) -> tuple[SavedModel, Threshold]:
        """Choose the threshold for an aim. Refuses a model that gives one class."""
        known = self.saved.card.threshold if aim in (Aim(), Aim(metric="accuracy")) else None
        choice = self._choose(self.on_dev, truth, aim, known)
        self._refuse_one_class(saved := self._at(choice.threshold))
        return saved, choice

    def completed(self, saved: SavedModel, truth: Floats, aim: Aim, whole: Corpus) -> SavedModel:
        """Add what `match` needs, and any exported part's own scores on dev and `whole`'s test."""
        saved = ready_for_lists(saved, self.corpus, truth, self.device)
        if not isinstance(model := saved.model, FineTuned) or model.code:
            return saved
        encoder = Encoder(model.source, model.revision, self.device, caches=False)
        splits = {"dev": self.corpus.dev} | ({"test": whole.test} if len(whole.test) else {})
        found = {k: _alone(encoder, model, *whole.sides(v.pairs)) for k, v in splits.items()}
        try:
            choice = self._choose(found["dev"], truth, aim)
        except LnrcError:
            choice = self._choose(found["dev"], truth, Aim())
        cut, kind = choice.threshold, type(encoder.load()).__name__
        quality = {name: measure(found[name], own.labels, cut) for name, own in splits.items()}
        part = Part(opens_with=kind, threshold=cut, aim=choice.aim, quality=quality)
        return saved.with_card(part=part)

    def _choose(
        self, found: Floats, truth: Floats, aim: Aim, value: float | None = None
    ) -> Threshold:
        dev = self.corpus.dev
        against = f"{len(dev):,} dev pairs with unverified labels"
        if aim.target:
            # By the chances in `truth`, a model's own errors would pass for wrong labels.
            flipped = 0 if self.corpus.clean_dev else most_flipped(found, dev)
            return meet_target(found, dev.labels, aim, against, flipped)
        value = value or best_threshold(found, truth, aim.metric)
        if (truth != dev.labels).any():
            against += ". That allows for wrong labels, and the table below does not"
        return Threshold.at(value, aim, against, found, dev.labels)

    def _at(self, threshold: float) -> SavedModel:
        found = self.on_dev
        quality = {"dev": measure(found, self.corpus.dev.labels, threshold)}
        low = np.quantile(found, _FEW_MATCHES, weights=found + 1e-9, method="inverted_cdf")
        changes = {"low_probability": min(float(low), 0.5), "quality": quality}
        return self.saved.with_card(threshold=threshold, **changes)

    def _refuse_one_class(self, saved: SavedModel) -> None:
        """Raise if a model gives all dev pairs one label, and nearly all training pairs too."""
        corpus, dev = self.corpus, saved.card.matches(self.on_dev)
        if dev.min() < dev.max():
            return
        train = corpus.train.take(shuffled(len(corpus.train), "tried")[:_TRIED_PAIRS])
        found = Classifier(saved, self.device).probabilities(*corpus.sides(train.pairs))
        if (saved.card.matches(found) != dev[0]).sum() <= (train.labels != dev[0]).sum() / 10:
            accuracy = saved.card.quality["dev"].accuracy
            raise LnrcError(
                f"The model gives one class, {'a match' if dev[0] else 'no match'}, for every dev "
                f"pair, so it is not saved. Its accuracy, {accuracy:.1%}, is the best that this "
                "training has. Give more pairs or epochs, --vectors, or an --encoder. If one class "
                "is rare, give --metric f1."
            )


def _alone(encoder: Encoder, model: FineTuned, first: list[str], second: list[str]) -> Floats:
    """Score pairs as a user of sentence-transformers would: by the cosine, or with `predict`."""
    if encoder.has_embeddings:
        cosines = (encoder.embeddings(first) * encoder.embeddings(second)).sum(axis=1)
        return np.asarray(cosines).clip(0, 1)
    pairs = [(a, model.model_dump()["separator"] + b) for a, b in zip(first, second, strict=True)]
    return np.asarray(encoder.load().predict(pairs, show_progress_bar=False))


def _choose_blend(
    blends: list[Blend], parts: tuple[Floats, Floats], selection: Selection, is_calibrated: bool
) -> Blend:
    """Return the blend that a selection rule scores best."""
    values = [selection.judge(blend.log_odds(*parts), is_calibrated).value for blend in blends]
    return blends[METRICS[selection.metric].ranking(values)[0]]
