"""The facts about a loaded data set that a sweep folder keeps for its report."""

from typing import Literal

from lnrc.config.settings import Record


class DatasetSummary(Record):
    """A data set's hash, its sizes, and what was left out of it."""

    digest: str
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

    def describe(self) -> str:
        """Sum the data set up in one line."""
        leaked, long = self.pairs_also_in_train, self.long_pairs_left_out
        unjudged = self.rows_without_verdict
        vectors = (
            "seeded word vectors"
            if self.vector_coverage is None
            else f"vectors for {self.vector_coverage:.1%} of tokens"
        )
        return (
            f"{self.train_pairs:,} train, {self.dev_pairs:,} dev and {self.test_pairs:,} test "
            f"pairs{' (synthetic)' if self.synthetic else ''}, language {self.language}, "
            f"{vectors}, majority class {self.majority_accuracy:.2%}"
            + f"; rows rejected: {self.rejected_rows:,}" * bool(self.rejected_rows)
            + f"; rows with no verdict: {unjudged:,}" * bool(unjudged)
            + f"; training pairs left out by max_words: {long:,}" * bool(long)
            + f"; dev and test pairs also in train: {leaked:,}" * bool(leaked)
        )
