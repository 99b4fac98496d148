"""Checks on labels that read without a fault, but may not mean what they are taken to mean."""

import logging
import re
import shlex
from collections.abc import Sequence
from difflib import get_close_matches

from scipy.stats import mannwhitneyu

from lnrc.config.dataset import ReadOptions
from lnrc.reading.labels import is_among
from lnrc.reading.pairs import TextPairs
from lnrc.text.sentences import Sentences, jaccard
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.errors import InputError, option

# Sets that are built so that overlap says nothing, such as PAWS, have an area near 0.5.
_REVERSED_AREA, _REVERSED_P = 0.4, 0.00135
_ENTAILMENT = re.compile(r"(?i)entail|蕴含|蕴涵")


def label_doubts(
    file: TextPairs, pairs: Indices, sentences: Sentences, options: ReadOptions
) -> list[str]:
    """List the reasons why a model that is trained on a file's labels would be wrong."""
    if file.labels is None:
        return []
    layout, doubts = file.layout, []
    # Hard negatives are chosen for sharing many words with their query.
    is_settled = options.positive_label or layout.by_query
    if not is_settled and _look_reversed(jaccard(sentences, pairs), file.labels):
        no, yes = (next(v for v, each in layout.labels.items() if each == n) for n in (0, 1))
        fix = (
            f"If {no!r} marks a match, give --positive-label {shlex.quote(no)}, and if {yes!r} "
            f"does, --positive-label {shlex.quote(yes)} (`positive_label` in a spec)."
            if options.threshold is None
            else f"If the scores are distances, negate them. If not, set {option('trust_labels')}."
        )
        doubts.append(
            f"Its labels look reversed: matches share clearly fewer words than non-matches. {fix}"
        )
    has_premise = "premise" in (layout.columns.get("first") or "").lower()
    if has_premise or _ENTAILMENT.search(" ".join([*layout.labels, *layout.class_names])):
        doubts.append(
            "Entailment has a direction, and lnrc takes (A, B) and (B, A) as one pair, so it "
            "cannot learn which text entails the other. If a match here holds both ways, set "
            f"{option('trust_labels')}."
        )
    return doubts


def check_positive_labels(files: Sequence[TextPairs], options: ReadOptions) -> None:
    """Warn of a `positive_label` that no file has, and refuse one that looks like a misspelling."""
    found = {value: label for file in files for value, label in file.layout.labels.items()}
    known = [*found, *(name for file in files for name in file.layout.class_names)]
    for label in options.positive_label if found else ():
        if is_among(label, known) or len(options.positive_label) == 1:
            continue
        if near := get_close_matches(label, [v for v in found if not found[v]], 1, cutoff=0.8):
            raise InputError(
                f"No label is {label!r}. Did you mean {near[0]!r}? "
                f"Correct {option('positive_label')}."
            )
        logging.getLogger(__name__).warning("No pair has the positive label %r.", label)


def _look_reversed(overlap: Floats, labels: Labels) -> bool:
    """Test whether word overlap, taken as a score, has an area under the ROC curve below a half."""
    matches, others = overlap[labels == 1], overlap[labels == 0]
    if not len(matches) or not len(others):
        return False
    test = mannwhitneyu(matches, others, alternative="less", method="asymptotic")
    area = test.statistic / (len(matches) * len(others))
    return bool(area <= _REVERSED_AREA and test.pvalue <= _REVERSED_P)
