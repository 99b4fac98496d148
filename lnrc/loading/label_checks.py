"""Checks on labels that read without a fault, but may not mean what they are taken to mean."""

import logging
import re
import shlex
from difflib import get_close_matches

from scipy.stats import mannwhitneyu

from lnrc.corpus.copies import without_copies
from lnrc.loading.tokenised import TokenisedFiles
from lnrc.reading.labels import is_among
from lnrc.text.sentences import jaccard
from lnrc.utils.errors import InputError, option

# Sets that are built so that overlap says nothing, such as PAWS, have an area near 0.5.
_REVERSED_AREA, _REVERSED_P = 0.4, 0.00135
_REVERSED = "Its labels look reversed: matches share clearly fewer words than non-matches."
_ENTAILMENT = re.compile(r"(?i)entail|蕴含|蕴涵")


def label_doubts(source: TokenisedFiles, role: str) -> list[str]:
    """List the reasons why a model that is trained or scored on a file's labels would be wrong."""
    options, layout, doubts = source.options, source.files[role].layout, []
    # Nothing learns from checked pairs, and a model tells better than overlap if they are reversed.
    if source.files[role].labels is None or role == "checked":
        return []
    is_reversed = _look_reversed(source, role)
    if is_reversed and role in ("dev", "test") and not _look_reversed(source, "train"):
        doubts.append(
            f"{_REVERSED} Those of {source.files['train'].name} do not. Write both files' labels "
            f"the same way, or if they are right, set {option('trust_labels')}."
        )
    elif is_reversed and not options.positive_label:
        no, yes = (next(v for v, each in layout.labels.items() if each == n) for n in (0, 1))
        doubts.append(
            f"{_REVERSED} If {no!r} marks a match, give --positive-label {shlex.quote(no)}, and if "
            f"{yes!r} does, --positive-label {shlex.quote(yes)} (`positive_label` in a spec)."
            if options.threshold is None
            else f"{_REVERSED} If the scores are distances, negate them. If not, set "
            f"{option('trust_labels')}."
        )
    has_premise = "premise" in (layout.columns.get("first") or "").lower()
    if has_premise or _ENTAILMENT.search(" ".join([*layout.labels, *layout.class_names])):
        doubts.append(
            "Entailment has a direction, and lnrc takes (A, B) and (B, A) as one pair, so it "
            "cannot learn which text entails the other. If a match here holds both ways, set "
            f"{option('trust_labels')}."
        )
    return doubts


def check_positive_labels(source: TokenisedFiles) -> None:
    """Warn of a `positive_label` that no file has, and refuse one that looks like a misspelling."""
    files, options = source.files.values(), source.options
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


def _look_reversed(source: TokenisedFiles, role: str) -> bool:
    """Test whether word overlap, taken as a score, has an area under the ROC curve below a half."""
    pairs, labels = source.pairs[role], source.files[role].required_labels()
    rows, _ = without_copies(source.identities[pairs], labels)
    overlap, labels = jaccard(source.sentences, pairs[rows]), labels[rows]
    matches, others = overlap[labels == 1], overlap[labels == 0]
    # Hard negatives are chosen for sharing many words with their query.
    if not len(matches) or not len(others) or source.files[role].layout.by_query:
        return False
    test = mannwhitneyu(matches, others, alternative="less", method="asymptotic")
    area = test.statistic / (len(matches) * len(others))
    return bool(area <= _REVERSED_AREA and test.pvalue <= _REVERSED_P)
