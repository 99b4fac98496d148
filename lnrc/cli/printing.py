"""The results of commands, for people to read."""

import json
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from lnrc.utils.formatting import counted, format_params

if TYPE_CHECKING:
    import pandas as pd

    from lnrc.auditing.audit import Audit
    from lnrc.auditing.review import Review
    from lnrc.corpus.votes import VoteSummary
    from lnrc.execution.dry_run import Forecast
    from lnrc.inference.model_folder import Quality
    from lnrc.loading.inspection import Comparison, FileFacts
    from lnrc.profiling.benchmark import Benchmark
    from lnrc.profiling.doctor import Diagnosis
    from lnrc.shipping.from_pairs import Trained
    from lnrc.store.results import Status

_MOST_REJECTIONS_SHOWN, _ANNOTATORS_SHOWN = 50, 5


def print_result(result: Any, for_people: Callable[[Any], None], as_json: bool) -> None:
    """Print a result for people, or as JSON."""
    if as_json:
        shown = {each.name: getattr(result, each.name) for each in fields(result) if each.repr}
        print(json.dumps(shown, indent=2, default=vars))
    else:
        for_people(result)


def print_audit(audit: "Audit") -> None:
    """Print how many labels are suspect."""
    print(*audit.describe_rate(), sep="\n")
    if audit.votes:
        print(f"Votes: {_votes(audit.votes)}")
    if audit.annotators:
        worst = reversed(audit.annotators[-_ANNOTATORS_SHOWN:])
        listed = (f"{each.name} ({each.accuracy:.0%} of {each.votes:,})" for each in worst)
        print(f"The least accurate annotators: {', '.join(listed)}")
    _print_review(audit.review)
    print(f"Review the pairs in {audit.page}")
    if audit.cleaned:
        print(f"The input with the reviewed corrections: {audit.cleaned}")
    if audit.advice:
        print(audit.advice)


def print_trained(trained: "Trained") -> None:
    """Print a model's scores beside its plainest rival's and the majority class's."""
    _print_review(trained.review)
    print(
        f"Trained {trained.method} on {trained.train_pairs:,} pairs, to epoch {trained.best_epoch}"
    )
    if trained.searched:
        print(f"The search chose {format_params(trained.searched)}")
    if rates := trained.estimated_noise_rates:
        print(f"Estimated noise: {rates[0]:.1%} of negatives and {rates[1]:.1%} of positives")
    print(f"{'':<24}Accuracy      F1  PR area  Precision  Recall")
    baseline = trained.baseline
    for name, found, rival in (
        ("Dev", trained.dev, baseline.dev),
        ("Test", trained.test, baseline.test),
        ("New texts", trained.new_sentences, baseline.new_sentences),
    ):
        if found and rival:
            share = found.positives
            f1 = 2 * share / (1 + share) if share > 0.5 else 0
            _print_scores(f"{name}, {found.pairs:,} pairs", *_scores(found))
            _print_scores(f"  {baseline.name}", *_scores(rival))
            _print_scores("  majority class", found.majority_accuracy, f1, share)
    print("Scores are against unverified labels, and the dev pairs also chose the model.")
    print(trained.choice.describe())
    print(f"Model: {trained.folder}. `lnrc threshold` sets its threshold again on checked pairs.")
    if trained.part:
        print(trained.part.describe(trained.folder))
    if trained.advice:
        print(trained.advice)


def _scores(found: "Quality") -> tuple[float, ...]:
    return found.accuracy, found.f1, found.average_precision, found.precision, found.recall


def _print_scores(title: str, *scores: float) -> None:
    cells = (f"{score:>{n}.1%}" for score, n in zip(scores, (8, 8, 9, 11, 8), strict=False))
    print(f"{title:<24}{''.join(cells)}")


def print_matches(found: "pd.DataFrame", out: Path) -> None:
    """Print how many pairs match, or how many rows of a list are to be kept."""
    if "keep" in found:
        said = f"{found.keep.sum():,} of {counted(len(found), 'row')} to keep"
    elif "group" in found:
        groups = counted(found.group.nunique(), "group")
        said = f"{counted(len(found), 'matching pair')}, in {groups}"
    else:
        alone = found.row_b.isna().sum()
        pairs = counted(len(found) - alone, "matching pair")
        said = f"{pairs}, and {counted(alone, 'text')} with no match"
    print(f"{said}, at a threshold of {found.attrs['threshold']:g}: {out}")


def _votes(found: "VoteSummary") -> str:
    named = f" by {found.annotators:,} annotators" if found.annotators else ""
    agreement = "" if found.agreement is None else f"; agreement of two: {found.agreement:.1%}"
    return f"{found.votes:,} on {found.pairs:,} pairs{named}{agreement}"


def _print_review(review: "Review | None") -> None:
    if review:
        print(f"Pairs reviewed: {review.reviewed:,}; labels changed: {review.changed:,}")
    if review and review.precision is not None:
        print(f"The audit's precision on {review.flagged:,} reviewed flags: {review.precision:.1%}")


def print_status(status: "Status") -> None:
    """Print a line on each cell, and how far the whole sweep has come."""
    from lnrc.loggers.cell_table import overview_table

    _console().print(overview_table(status.cells))
    _print_counts(status)


def print_outcome(status: "Status", folder: Path) -> None:
    """Print the result tables of a sweep that has ended."""
    from lnrc.analysis.terminal import terminal_tables
    from lnrc.analysis.view import read_view
    from lnrc.store.folder import SweepFolder

    _console().print(*terminal_tables(read_view([SweepFolder(folder)])), "", sep="\n")
    for cell in status.cells:
        if cell.state == "pending":
            print(f"Missing: {cell.name}")
    _print_counts(status)
    print(f"Report: {folder / 'report' / 'index.html'}")


def _console() -> Console:
    """Return a console that wraps no line of a file or a pipe."""
    return Console(width=None if sys.stdout.isatty() else 1000)


def _print_counts(status: "Status") -> None:
    for each in status.failed_trials:
        print(f"{each.cell}: trial {each.trial} ({format_params(each.params)}). {each.cause}")
    for name, reason in status.failures.items():
        print(f"Failed: {name}. {reason}")
    print(f"Cells: {status.cells_done} of {status.cells_total} done, {status.cells_failed} failed")
    if status.points_total:
        done, total = status.points_done, status.points_total
        print(f"Figure points: {done} of {total} done, {status.points_failed} failed")
    print(f"Trainings run in this folder: {status.trainings}")


def print_forecast(forecast: "Forecast") -> None:
    """Print each cell's trainings, and the estimate for all."""
    width = max((len(cell.name) for cell in forecast.cells), default=0)
    print(f"{'Cell':<{width}}  Cached  To train")
    for cell in forecast.cells:
        problem = f"  {cell.problem}" if cell.problem else ""
        print(f"{cell.name:<{width}}{cell.cached:>8}{cell.to_train:>10}{problem}")
    print(f"Cells and figure points: {len(forecast.cells)}")
    print(f"Trainings: {forecast.cached:,} cached, at most {forecast.to_train:,} to train")
    if forecast.to_train:
        time = f"{forecast.hours:.2f} hours ({forecast.hours * 60:,.0f} minutes)"
        speed = f"the speed of {forecast.timed_on}'s {forecast.device}"
        print(f"Time: about {time}, with {forecast.at_once} at once at {speed}")
        if (saved := forecast.hours_saved_by_bfloat16) > 0.1 * forecast.hours:
            print(f"With precision=bfloat16, new trainings would take {saved:.2f} hours less")
        print(f"Disk: about {forecast.disk_bytes / 1e6:,.1f} MB more")


def print_benchmark(result: "Benchmark") -> None:
    """Print the figures of speed."""
    print(f"{result.pairs_per_second:,.0f} pairs a second, of {result.tokens_per_pair:.1f} tokens")
    if result.engine != "eager":
        print(f"The {result.engine} engine: {result.speedup_over_eager:.1f} times the eager one")
    print(f"{result.speedup_over_padded:.1f} times the padded RE2")
    print(f"{result.share_of_ceiling:.0%} of the ceiling of {result.ceiling_gflops:.0f} GFLOP/s")
    print(f"Scoring is {result.scoring_speedup:.1f} times as fast as training")


def print_diagnosis(found: "Diagnosis") -> None:
    """Print a machine's parts and speed, and then its faults."""
    build = f"built for CUDA {found.cuda}" if found.cuda else "built without CUDA"
    _line("Cores", str(found.cores))
    _line("Cards", ", ".join(found.cards) or "none that PyTorch can use")
    _line("Driver", found.driver or "none")
    _line("PyTorch", f"{found.pytorch}, {build}")
    _line("C compiler", found.compiler or "none; only a GPU needs one")
    _line("Ray", found.ray or "none")
    _line("Self-check", f"{'passed' if found.check_passed else 'failed'} on the {found.device}")
    for engine, rate in found.pairs_per_second.items():
        chosen = ", which `auto` takes" if engine == found.engine else ""
        _line(f"{engine.title()} engine", f"{rate:,.0f} pairs a second{chosen}")
    if (speedup := found.bfloat16_speedup or 0) > 1.1:
        saved = f"{10 - 10 / speedup:.1f} hours in 10"
        _line("bfloat16", f"{speedup:.1f} times as fast: precision=bfloat16 saves {saved}")
    for fault in found.faults:
        print(f"Fault: {fault}")


def print_comparison(comparison: "Comparison") -> None:
    """Print each file's facts, and then what the files share."""
    for facts in comparison.files:
        print_facts(facts)
    for overlap in comparison.overlaps:
        print(f"Overlap of {overlap.file} with {overlap.other}")
        _line("Same pair", f"{overlap.pairs:,} rows, in either order")
        _line("Same sentence", f"{overlap.sentences:,} rows")


def print_facts(facts: "FileFacts") -> None:
    """Print how a file was read, and what is wrong with it."""
    layout = facts.layout
    print(facts.file)
    _line("Format", layout.format)
    _line("Layout", layout.name)
    if layout.damaged_bytes:
        _line("Damaged bytes", f"{layout.damaged_bytes:,}, each read as a replacement character")
    if layout.header:
        title = f", below {layout.title_rows} of title" if layout.title_rows else ""
        _line("Header", f"{layout.unit} {layout.header}{title}")
    _line("Columns", ", ".join(f"{role}: {name}" for role, name in layout.columns.items() if name))
    unspaced = (
        ", as no word splitter applies to its script" if facts.language == "characters" else ""
    )
    _line("Language", facts.language + unspaced)
    counts = f"{facts.rows:,} read, {facts.pairs:,} kept, {len(facts.rejected):,} rejected"
    unjudged = f", {facts.no_verdict:,} with no verdict" if facts.no_verdict else ""
    _line("Rows", counts + unjudged)
    if facts.positives is None:
        _line("Labels", "none")
    else:
        share = facts.positives / max(1, facts.pairs)
        _line("Labels", f"{facts.positives:,} positive ({share:.1%}); {layout.describe_labels()}")
    if facts.votes:
        _line("Votes", _votes(facts.votes))
    if layout.class_names:
        _line("Classes", ", ".join(f"{n} is {name}" for n, name in enumerate(layout.class_names)))
    _line("Texts", f"{facts.empty_texts:,} empty, {facts.long_texts:,} over-long")
    both = facts.contradictory_pairs
    contradictions = "" if both is None else f", {both:,} contradictory (with both labels)"
    _line("Pairs", f"{facts.repeated_pairs:,} repeated in either order{contradictions}")
    if facts.vector_coverage is not None:
        _line("Vector coverage", f"{facts.vector_coverage:.1%} of tokens")
    if facts.undecodable_vectors:
        _line("Vector words", f"{facts.undecodable_vectors:,} skipped as not UTF-8")
    for rejection in facts.rejected[:_MOST_REJECTIONS_SHOWN]:
        _line("Rejected", f"{layout.unit} {rejection.line}: {rejection.reason}")
    if len(facts.rejected) > _MOST_REJECTIONS_SHOWN:
        _line(
            "Rejected", f"{len(facts.rejected) - _MOST_REJECTIONS_SHOWN:,} more; --json lists all"
        )


def _line(heading: str, text: str) -> None:
    print(f"  {heading:<17}{text}")
