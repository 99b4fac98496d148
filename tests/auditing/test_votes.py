"""Several labels for a pair: each way to write them, their consensus, and the annotators."""

import json

import numpy as np
import pandas as pd
import pytest

import lnrc
from lnrc.config.dataset import ReadOptions
from lnrc.corpus.votes import Votes, VoteSummary
from lnrc.label_model.consensus import fit_consensus
from lnrc.reading.pairs import read_pairs
from tests.support import SHARED, needs_shared, sample_rows

QUICK = {"quick": True, "vector_size": 8}
ERRORS = {"ana": 0.05, "ben": 0.3, "chen": 0.42}
PAIRS = pd.DataFrame(sample_rows()[:400], columns=["q1", "q2", "truth"])
RANDOM = np.random.RandomState(0)
WIDE = PAIRS[["q1", "q2"]].assign(
    **{name: PAIRS.truth ^ (RANDOM.rand(400) < error) for name, error in ERRORS.items()}
)
WIDE = WIDE.astype(dict.fromkeys(ERRORS, int))
LONG = WIDE.melt(["q1", "q2"], var_name="worker_id", value_name="label")
LISTS = WIDE[[*ERRORS]].to_numpy().tolist()
SPLIT = np.mean([len({*votes}) > 1 for votes in LISTS])


def label_studio():
    def annotation(name, vote):
        result = {"from_name": "same", "value": {"choices": [["No", "Yes"][vote]]}}
        return {"completed_by": {"email": name}, "result": [result]}

    tasks = [
        {"data": {"q1": a, "q2": b}, "annotations": [*map(annotation, ERRORS, votes)]}
        for a, b, votes in zip(WIDE.q1, WIDE.q2, LISTS, strict=True)
    ]
    return json.dumps(tasks)


def with_lists(name, write):
    return WIDE[["q1", "q2"]].assign(**{name: [*map(write, LISTS)]}).to_csv(index=False)


@pytest.mark.parametrize(
    ("content", "options", "annotators"),
    [
        (LONG.to_csv(index=False), {}, 3),
        (pd.concat([LONG, LONG]).to_csv(index=False), {}, 3),
        (LONG.rename(columns={"worker_id": "by"}).to_csv(), {"annotator_column": "by"}, 3),
        (LONG.assign(worker_id=["ANA", *LONG.worker_id[1:]]).to_csv(index=False), {}, 3),
        (LONG.drop(columns="worker_id").to_csv(index=False), {}, 0),
        (WIDE.set_axis(["q1", "q2", "Rater 1", "Rater 2", "Rater 3"], axis=1).to_csv(), {}, 3),
        (WIDE.to_csv(sep=";"), {"label_column": "ana+ben+chen"}, 3),
        (with_lists("votes", str), {}, 0),
        (with_lists("label", lambda votes: ",".join(map(str, votes))), {}, 0),
        (with_lists("labels", lambda votes: "; ".join(["no", "yes"][v] for v in votes)), {}, 0),
        (
            with_lists("marks", lambda votes: " ".join(str(3.5 * v + 0.5) for v in votes)),
            {"label_column": "marks", "threshold": 2.5},
            0,
        ),
        (label_studio(), {}, 3),
    ],
    ids=range(12),
)
def test_every_way_to_write_votes_gives_the_same_count(tmp_path, content, options, annotators):
    (tmp_path / "votes").write_text(content)
    agreement = pytest.approx(1 - 2 / 3 * SPLIT)
    found = lnrc.check(tmp_path / "votes", **options).votes
    assert found == VoteSummary(400, 1200, annotators, agreement)


def test_a_vote_that_is_not_understood_is_counted_in_a_warning():
    smudged = WIDE.astype({"ana": str})
    smudged.loc[(WIDE.ben == WIDE.chen).idxmax(), "ana"] = "about 1"
    found = lnrc.check(smudged, label_column="ana+ben+chen")
    assert "Votes that are not understood, and left out: 1." in found.warnings


def test_repeats_that_name_nobody_and_never_disagree_are_copies(tmp_path):
    pd.concat([PAIRS] * 3).rename(columns={"truth": "label"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert lnrc.check(tmp_path / "a.csv").votes is None


@needs_shared
def test_rejected_assignments_do_not_count():
    found = lnrc.check(SHARED / "cases/mturk_votes.csv")
    assert (found.pairs, found.positives, found.votes.votes) == (14, 6, 42)


def test_the_consensus_beats_the_majority_and_the_annotators_are_ranked(tmp_path):
    audit = lnrc.audit(LONG, out=tmp_path / "audit.csv", **QUICK)
    table = audit.table.sort_values("row")
    truth = np.tile(PAIRS.truth, 3)
    majority = (WIDE[[*ERRORS]].sum(axis=1) > 1) == PAIRS.truth
    assert (table.consensus_label == truth).mean() > majority.mean() + 0.04
    assert [each.name for each in audit.annotators] == [*ERRORS]
    assert [1 - e.accuracy for e in audit.annotators] == pytest.approx([*ERRORS.values()], abs=0.06)
    rate = (LONG.label != truth).mean()
    assert audit.estimated_noise_rate == pytest.approx(rate, abs=0.03)
    assert audit.noise_rate_interval[0] < rate < audit.noise_rate_interval[1]
    assert "chen" in (tmp_path / "audit.html").read_text()


def test_a_tie_stays_in_the_audit_and_training_takes_each_pair_once(tmp_path):
    two = WIDE.drop(columns="chen")
    assert len(lnrc.audit(two, label_column="ana+ben", **QUICK).table) == 400
    test = pd.DataFrame(sample_rows()[1000:2000], columns=["q1", "q2", "label"])
    options = {"method": "lexical", "vector_size": 8, "out": tmp_path / "m", "test": test}
    voted = lnrc.train(LONG, **options)
    assert voted.train_pairs + voted.dev.pairs == 400
    by_one = lnrc.train(LONG.query("worker_id == 'ben'"), **options)
    assert voted.test.average_precision > by_one.test.average_precision


def test_raters_who_always_say_no_and_outvote_the_rest_are_named():
    frame = pd.DataFrame(sample_rows()[:100], columns=["q1", "q2", "rater_1"])
    with pytest.raises(lnrc.InputError, match="as rater_2, rater_3 never gave the other"):
        lnrc.audit(frame.assign(rater_2=0, rater_3=0), quick=True, vector_size=8)


def test_lone_votes_for_a_rare_class_are_not_overruled_by_its_rarity():
    random, pair = np.random.RandomState(0), np.r_[np.arange(3000), np.arange(100), np.arange(100)]
    labels = ((random.rand(3000) < 0.05)[pair] ^ (random.rand(3200) < 0.1)).astype(np.int8)
    rows = np.arange(3000)
    found = fit_consensus(Votes(pair, labels, np.arange(3200) % 7, [*"abcdefg"], rows, rows))
    assert (found.labels == labels[:3000])[100:].all()


def test_annotators_who_share_no_pair_are_ranked_and_change_no_quality():
    names = np.where(PAIRS.index % 2, "ana", "chen")
    one_each = PAIRS[["q1", "q2"]].assign(label=np.where(names == "ana", WIDE.ana, WIDE.chen))
    named, plain = (lnrc.audit(each, **QUICK) for each in (one_each.assign(rater=names), one_each))
    assert named.table.label_quality.equals(plain.table.label_quality)
    assert [each.name for each in named.annotators] == ["ana", "chen"]


def test_many_annotators_of_one_skill_are_not_told_apart_by_chance():
    random, pair = np.random.RandomState(0), np.repeat(np.arange(3000), 3)
    truth = random.rand(3000) < 0.5
    labels = (truth[pair] ^ (random.rand(9000) < 0.2)).astype(np.int8)
    who, rows = random.permutation(9000) % 900, np.arange(3000)
    found = fit_consensus(Votes(pair, labels, who, [*map(str, range(900))], rows, rows))
    assert (found.labels == (np.bincount(pair, labels) > 1)).mean() > 0.995
    assert found.accuracy == pytest.approx(np.full(900, 0.8), abs=0.05)


@pytest.mark.parametrize(
    "content",
    [
        WIDE.set_axis(["q1", "q2", "rater_1", "rater_2", "rater_3"], axis=1).to_csv(index=False),
        with_lists("votes", str),
        with_lists("label", lambda votes: str(votes[:2])),
    ],
    ids=["columns", "lists", "ties"],
)
def test_a_cleaned_file_of_votes_reads_back_with_the_verdicts(tmp_path, content):
    (source := tmp_path / "in.csv").write_text(content)
    table = lnrc.audit(source, **QUICK).table.sort_values("row")
    verdicts = table.given_label[:60] ^ (table.row[:60] % 2)
    review = table[:60].assign(corrected_label=verdicts)
    lnrc.audit(source, corrections=review, cleaned=tmp_path / "out.csv", **QUICK)
    assert read_pairs(tmp_path / "out.csv", ReadOptions()).labels[:60].tolist() == [*verdicts]
    assert pd.read_csv(tmp_path / "out.csv").given_votes[0].startswith("{};{}".format(*LISTS[0]))
    with pytest.raises(lnrc.InputError, match="Unknown column 'nobody'"):
        lnrc.check(source, annotator_column="nobody")
