"""The one way from a user's files to labelled pairs: read, check, and give each pair one label."""

import logging
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import Split
from lnrc.corpus.groups import group_pairs
from lnrc.corpus.votes import Votes
from lnrc.label_model.consensus import fit_consensus
from lnrc.loading.gold import read_gold, read_noisy_columns
from lnrc.loading.inspection import inspect_file
from lnrc.loading.label_checks import check_positive_labels
from lnrc.loading.tokenised import Sources, TokenisedFiles
from lnrc.reading.text_pairs import NEEDS_NON_MATCHES
from lnrc.text.sentences import jaccard
from lnrc.utils.arrays import Indices, Labels
from lnrc.utils.errors import InputError

_log = logging.getLogger(__name__)


class LabelledFiles(NamedTuple):
    """Some files, and the labelled pairs of each. `splits.make_corpus` splits them."""

    source: TokenisedFiles
    pairs: dict[str, Split]


def load_files(sources: Sources, options: Dataset, with_others: bool = False) -> LabelledFiles:
    """Read files by their roles, refuse what would mislead, and log a line on what each holds.

    A pair with votes becomes one row. So do the copies of a pair, except in `train`.
    """
    source = TokenisedFiles(sources, options, with_others)
    for role, file in source.files.items():
        if error := file.excess_rejections(options.max_rejected):
            raise InputError(error)
        if file.required_labels().all() and len(file) and role == "train":
            rest = f" Rows with no verdict: {file.no_verdict:,}." if file.no_verdict else ""
            raise InputError(
                f"All pairs have the same label: {file.name} {NEEDS_NON_MATCHES}{rest}"
            )
    if options.vectors and not source.vectors.found.any():
        raise InputError(f"{options.vectors} has none of the words. Is it in their language?")
    check_positive_labels(source)
    for role, file in source.files.items():
        facts = inspect_file(source, role)
        if facts.label_doubts and not options.trust_labels:
            raise InputError(f"{file.name}: {' '.join(facts.label_doubts)}")
        if file.layout.format != "generated":
            _log.info("%s: %s", file.name, facts.describe())
        if file.rejected:
            _log.warning("%s: rejected %s.", file.name, file.first_rejections())
        for warning in facts.warnings:
            _log.warning("%s: %s", file.name, warning)
    if options.vectors and (skipped := source.vectors.undecodable):
        _log.warning("%s: words skipped as not UTF-8: %d.", options.vectors, skipped)
    return LabelledFiles(source, {role: _labelled(source, role) for role in source.files})


def each_pair_once(rows: Split, identities: Indices, name: str) -> Split:
    """Merge the copies of each pair, under their commoner label. A tie is left out."""
    votes = Votes.of_rows(identities[rows.pairs], rows.labels)
    if copies := len(rows) - len(votes.first_row):
        _log.info("%s: a pair counts once. Copies left out: %d.", name, copies)
    return _merged(rows, votes, votes.majority, name)


def _labelled(source: TokenisedFiles, role: str) -> Split:
    file, votes, options = source.files[role], source.votes[role], source.options
    gold = read_gold(role, file, options) if options.gold_column else None
    rows = Split(source.pairs[role], file.required_labels(), gold)
    if options.noisy_columns:
        rows = replace(rows, noisy=read_noisy_columns(role, file, options))
    if role == "train" and (options.group_column or not options.raw_rows):
        named = file.cells.get("group") or (file.first if file.layout.by_query else ())
        rows = replace(rows, group=group_pairs(source.look_alikes[rows.pairs], named))
    if options.raw_rows:
        if votes and not options.annotator_column and len(votes.first_row) < len(rows):
            _log.warning("%s: its votes stay separate rows, unless raw_rows is false.", file.name)
        is_asked = votes and options.annotator_column
        return _merged(rows, votes, votes.majority, file.name) if votes and is_asked else rows
    if not votes:
        return rows if role == "train" else each_pair_once(rows, source.identities, file.name)
    if gold is not None:
        # Any one of a pair's rows may have its gold label.
        np.maximum.at(gold, votes.first_row[votes.pair_of_row], gold.copy())
    is_tied = votes.majority < 0
    labels = np.where(is_tied, rows.labels[votes.first_row], votes.majority)
    if votes.overlap:
        overlap = jaccard(source.sentences, rows.pairs[votes.first_row])
        consensus = fit_consensus(votes, overlap=overlap)
        if role == "train":
            _refuse_one_class(consensus.labels, votes, file.name)
        doubt = abs(expit(consensus.log_odds) - consensus.labels).clip(max=0.5)
        labels, rows = consensus.labels, replace(rows, doubt=doubt[votes.pair_of_row])
    # A tie is worth learning from, but is no ground for a score.
    labels = labels if role == "train" else np.where(is_tied, -1, labels)
    return _merged(rows, votes, labels, file.name)


def _refuse_one_class(labels: Labels, votes: Votes, name: str) -> None:
    """Name the annotators who give one answer to everything, if they outvote all the others."""
    others = np.bincount(votes.annotator, votes.labels != labels[0])
    if np.ptp(labels) == 0 and others.any() and not others.all():
        constant = ", ".join(compress(votes.names, others == 0))
        raise InputError(
            f"{name}: the votes give all pairs one label, as {constant} never gave the other. "
            "Leave their votes out."
        )


def _merged(rows: Split, votes: Votes, labels: Labels, name: str) -> Split:
    """Give each pair its first row and one of `labels`. One whose label is -1 is left out."""
    if ties := int((labels < 0).sum()):
        _log.warning("%s: pairs that are left out because their labels tie: %d.", name, ties)
    if ties == len(labels) > 0:
        raise InputError(f"No pair of {name} has a majority for one label.")
    return replace(rows.take(votes.first_row), labels=labels).take(np.flatnonzero(labels >= 0))
