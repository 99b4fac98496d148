"""Warnings about a file that reads without a fault, but may not mean what it is taken to."""

import re
import shlex

import numpy as np
from scipy.stats import rankdata

from lnrc.config.dataset import Language
from lnrc.data.overlap import jaccard
from lnrc.data.pairs import TextPairs
from lnrc.data.sentences import Sentences
from lnrc.data.tokens import CHARACTER, share_with
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.errors import option

# Sets that are built so that overlap says nothing, such as PAWS, have an area near 0.5.
_REVERSED_AREA, _REVERSED_Z = 0.4, -3
_ENTAILMENT = re.compile(r"(?i)entail|contradict|蕴含|矛盾")


def doubts_about(
    file: TextPairs, pairs: Indices, sentences: Sentences, language: Language
) -> list[str]:
    """List what a user should know before trusting a result from a file."""
    layout, doubts = file.layout, []
    if file.no_verdict:
        marks = ", ".join(repr(value) for value in layout.no_verdict if value)
        marked = f", among them those labelled {marks}" * bool(marks)
        doubts.append(f"Rows with no verdict, which are left out: {file.no_verdict:,}{marked}.")
    # Hard negatives are chosen for sharing many words with their query.
    is_judged = file.labels is not None and not layout.by_query
    if is_judged and _look_reversed(jaccard(sentences, pairs), file.required_labels()):
        word = next((value for value, label in layout.labels.items() if not label), "0")
        doubts.append(
            "Its labels look reversed: matches share clearly fewer words than non-matches. "
            f"If {word!r} marks a match, give --positive-label {shlex.quote(word)} "
            "(`positive_label` in a spec)."
        )
    words = " ".join([*layout.labels, *layout.class_names])
    has_premise = "premise" in (layout.columns.get("first") or "").lower()
    if file.labels is not None and (has_premise or _ENTAILMENT.search(words)):
        doubts.append(
            "Entailment has a direction, and the models are symmetric: they score (A, B) as they "
            "do (B, A), so they cannot learn which text entails the other."
        )
    if language == "en" and share_with(f"(?:{CHARACTER.pattern}){{5}}", file.first) > 0.01:
        doubts.append(
            "Some texts are in a script without spaces, and their sentences become one token. "
            f"Set {option('language')} to characters."
        )
    return doubts


def _look_reversed(overlap: Floats, labels: Labels) -> bool:
    """Test the area under the ROC curve of overlap as a score, by Mann and Whitney."""
    matches, others = int(labels.sum()), int((labels == 0).sum())
    if not matches or not others:
        return False
    area = (rankdata(overlap)[labels == 1].mean() - (matches + 1) / 2) / others
    error = np.sqrt((matches + others + 1) / (12 * matches * others))
    return bool(area <= _REVERSED_AREA and (area - 0.5) / error <= _REVERSED_Z)
