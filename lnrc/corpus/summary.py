"""The facts about a loaded data set that a sweep folder keeps for its report."""

from typing import Literal

from pydantic import Field

from lnrc.config.settings import Record


class DatasetSummary(Record):
    """A data set's hash, its sizes, and what was left out of it."""

    digest: str
    parts: dict[str, str] = Field(default_factory=dict)
    """A hash each of the files' `texts` with their labels, the `split`, `tokens` and `vectors`."""
    synthetic: bool
    language: str
    table: Literal[1, 2] | None
    train_pairs: int
    dev_pairs: int
    test_pairs: int
    majority_accuracy: float
    vector_coverage: float | None
    rejected_rows: int = 0
    long_pairs_left_out: int = 0
    pairs_also_in_train: int = 0
    rows_without_verdict: int = 0
    train_pairs_left_out: int = 0
    dev_pairs_left_out: int = 0
    texts_cut: int = 0
    has_gold: bool = False
    wrong_labels: float | None = None
    """The share of the training labels that differ from their gold ones."""
    clean_dev: bool = False
    seen_test_pairs: int = 0
    """Those that share a sentence with train or dev. Raw rows are not counted."""
    raw_rows: bool = True
    """The data set's key. Every sweep from before it existed took its rows so."""

    def differs_from(self, other: "DatasetSummary") -> str:
        """Say what another version of the data set has that this one has not."""
        found = {part for part, own in self.parts.items() if other.parts.get(part, own) != own}
        # Other texts change every part, and other tokens change the vectors.
        if "texts" in found:
            return "other texts or labels"
        found -= {"vectors"} if "tokens" in found else set()
        names = {"split": "another split", "tokens": "other tokens", "vectors": "other vectors"}
        listed = " and ".join(name for part, name in names.items() if part in found)
        is_of_dev = self.clean_dev != other.clean_dev
        return listed or ("another clean_dev" if is_of_dev else "other pairs, tokens or vectors")

    def describe(self) -> str:
        """Sum the data set up in one line."""
        counts = {
            "rows rejected": self.rejected_rows,
            "rows with no verdict": self.rows_without_verdict,
            "training pairs left out by max_words": self.long_pairs_left_out,
            "training pairs left out because dev or test has them": self.train_pairs_left_out,
            "dev pairs left out because test has them": self.dev_pairs_left_out,
            "dev and test pairs also in train": self.pairs_also_in_train,
            "test pairs that share a sentence with train or dev": self.seen_test_pairs,
            "texts cut at max_tokens": self.texts_cut,
        }
        vectors = (
            "seeded word vectors"
            if self.vector_coverage is None
            else f"vectors for {self.vector_coverage:.1%} of tokens"
        )
        notes = [f"{what}: {count:,}" for what, count in counts.items() if count]
        if self.has_gold:
            notes.append("tested on gold labels")
        if self.wrong_labels is not None:
            notes.append(f"{self.wrong_labels:.1%} of the training labels differ from gold")
        if self.clean_dev:
            notes.append("every choice is made on clean dev labels")
        return (
            f"{self.train_pairs:,} train, {self.dev_pairs:,} dev and {self.test_pairs:,} test "
            f"pairs{' (synthetic)' if self.synthetic else ''}, language {self.language}, "
            f"{vectors}, majority class {self.majority_accuracy:.2%}"
            + "".join(f"; {note}" for note in notes)
        )
