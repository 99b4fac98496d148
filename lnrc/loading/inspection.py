"""`lnrc check`: what was understood of files of pairs. Other commands say it in a line."""

import logging
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from lnrc.config.dataset import file_options
from lnrc.corpus.copies import count_repeats, is_shared, shares_sentence
from lnrc.corpus.votes import Votes, VoteSummary
from lnrc.loading.label_checks import check_positive_labels, label_doubts
from lnrc.loading.tokenised import TokenisedFiles
from lnrc.reading.formats.opening import Source
from lnrc.reading.layouts.detection import PLAIN
from lnrc.reading.text_pairs import Layout, Rejection
from lnrc.text.sentences import EMPTY
from lnrc.text.tokens import detect_language
from lnrc.utils.errors import option


@dataclass(frozen=True)
class FileFacts:
    """What a file holds. `rows` is `pairs`, plus the rejected, plus those with `no_verdict`."""

    file: str
    rows: int
    pairs: int
    positives: int | None
    rejected: list[Rejection]
    layout: Layout
    language: str
    empty_texts: int
    long_texts: int
    repeated_pairs: int
    contradictory_pairs: int | None
    vector_coverage: float | None
    """The share of the file's tokens that have a vector in the vector file."""
    error: str | None
    """Why the other commands would refuse the file for its rejected rows."""
    no_verdict: int
    warnings: list[str]
    label_doubts: list[str]
    """Those of the warnings for which a training would refuse the file."""
    undecodable_vectors: int
    votes: VoteSummary | None

    def describe(self) -> str:
        """Sum the file up in one line, naming only the faults that it has."""
        words = [f"{self.pairs:,} pairs"]
        if self.positives is not None and self.pairs:
            words.append(f"{self.positives / self.pairs:.1%} positive")
        words.append(f"{len(self.rejected):,} rejected")
        faults = {
            "damaged bytes": self.layout.damaged_bytes,
            "title rows": self.layout.title_rows,
            "empty texts": self.empty_texts,
            "texts cut at max_tokens": self.long_texts,
            "repeated pairs": self.repeated_pairs,
            "contradictory pairs": self.contradictory_pairs,
        }
        noted = [f"{name}: {count:,}" for name, count in faults.items() if count]
        noted.append(self.layout.describe_labels())
        if self.votes:
            noted.append(f"{self.votes.votes:,} votes on {self.votes.pairs:,} distinct pairs")
        if self.layout.name != PLAIN:
            texts = " and ".join(str(self.layout.columns[side]) for side in ("first", "second"))
            noted.append(f"layout: {self.layout.name}, with the texts {texts}")
        if self.language == "characters":
            noted.append("split into characters, as its script has no spaces")
        return "; ".join([", ".join(words), *noted])


@dataclass(frozen=True)
class Overlap:
    """The rows of `file` that have their pair, or one of their sentences, in the file `other`."""

    file: str
    other: str
    pairs: int
    sentences: int


@dataclass(frozen=True)
class Comparison:
    """The facts of several files, and what each shares with those before it."""

    files: list[FileFacts]
    overlaps: list[Overlap]

    @property
    def error(self) -> str | None:
        """Why the other commands would refuse one of the files for its rejected rows."""
        return next((facts.error for facts in self.files if facts.error), None)


def check(file: Source, *others: Source, **options: Any) -> FileFacts | Comparison:
    """Say how a file of pairs is read. For several files, also say which pairs they share.

    `options` are a data set's keys. Too many rejected rows do not raise here, so that they can be
    seen: see the result's `error`.
    """
    by_number = {str(number): each for number, each in enumerate([file, *others])}
    check_positive_labels(source := TokenisedFiles(by_number, file_options(options)))
    found = [inspect_file(source, number) for number in by_number]
    for facts in found:
        for warning in facts.warnings:
            logging.getLogger(__name__).warning("%s: %s", facts.file, warning)
    if not others:
        return found[0]
    named = [(f.name, source.look_alikes[source.pairs[n]]) for n, f in source.files.items()]
    overlaps = [
        Overlap(name, other, int(is_shared(own, its).sum()), int(shares_sentence(own, its).sum()))
        for (other, its), (name, own) in combinations(named, 2)
    ]
    return Comparison(found, overlaps)


def inspect_file(source: TokenisedFiles, role: str) -> FileFacts:
    """Gather the facts of one of some files."""
    file, pairs, votes = source.files[role], source.pairs[role], source.votes[role]
    sentences, labels, identities = source.sentences, file.labels, source.identities[pairs]
    options, coverage, contradictory = source.options, None, None
    if options.vectors:
        tokens = sentences.take(pairs.ravel()).tokens
        coverage = float(source.vectors.found[tokens].sum() / max(1, (tokens != EMPTY).sum()))
    if labels is not None:
        contradictory = int(Votes.of_rows(identities, labels).counts.all(axis=1).sum())
    doubts, warnings = label_doubts(source, role), []
    if file.no_verdict:
        marks = ", ".join(repr(value) for value in file.layout.no_verdict if value)
        marked = f", among them those labelled {marks}" if marks else ""
        warnings.append(f"Rows with no verdict, which are left out: {file.no_verdict:,}{marked}.")
    if file.votes and file.votes.unread:
        warnings.append(f"Votes that are not understood, and left out: {file.votes.unread:,}.")
    if source.language == "en" and detect_language(file.first) != "en":
        warnings.append(
            "Some texts are in a script without spaces, and their sentences become one token. "
            f"Set {option('language')} to characters."
        )
    return FileFacts(
        file=file.name,
        rows=file.rows,
        pairs=len(file),
        positives=None if labels is None else int(labels.sum()),
        rejected=file.rejected,
        layout=file.layout,
        language=source.language,
        empty_texts=int((sentences.tokens[sentences.bounds[pairs]] == EMPTY).sum()),
        long_texts=int((sentences.lengths(pairs) > options.max_tokens).sum()),
        repeated_pairs=count_repeats(identities),
        contradictory_pairs=contradictory,
        vector_coverage=coverage,
        error=file.excess_rejections(options.max_rejected),
        no_verdict=file.no_verdict,
        warnings=warnings + doubts,
        label_doubts=doubts,
        undecodable_vectors=source.vectors.undecodable if options.vectors else 0,
        votes=votes.summary() if votes else None,
    )
