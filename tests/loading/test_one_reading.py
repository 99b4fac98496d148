"""Every command gives a file the same labels and splits, in which a pair counts once."""

import json

import numpy as np
import pandas as pd
import pytest

import lnrc
from lnrc.config.dataset import Dataset
from lnrc.config.spec_file import load_spec
from lnrc.loading.datasets import load_corpora
from lnrc.search.plan import make_plan
from lnrc.shipping import from_pairs
from tests.support import LOCAL, read_content, sample_rows, tiny_spec, write_pairs

COLUMNS = ["q1", "q2", "label"]
LEXICAL = {"method": "lexical", "vector_size": 4}
PAIRS = pd.DataFrame(sample_rows()[:300], columns=COLUMNS)


def load(folder, frames, **keys):
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    files = {name: folder / f"{name}.csv" for name in frames}
    return load_corpora({"a": Dataset(vector_size=4, **files, **keys)})["a"][0]


def labels_of(corpus, *splits):
    rows = (zip(*corpus.sides(each.pairs), each.labels.tolist(), strict=True) for each in splits)
    return {frozenset((a.lower(), b.lower())): y for own in rows for a, b, y in own}


def sentences_of(corpus, split):
    return {corpus.raw[number].lower() for number in split.pairs.ravel()}


def votes_on(pairs, **errors):
    random = np.random.RandomState(0)
    by_rater = (
        pairs.assign(label=pairs.label ^ (random.rand(len(pairs)) < error), annotator=name)
        for name, error in errors.items()
    )
    return pd.concat(by_rater, ignore_index=True).astype({"label": int})


def test_sweep_train_and_audit_agree_on_votes_copies_and_shared_sentences(tmp_path, monkeypatch):
    sharing = PAIRS[:100].assign(q2=[b for _, b, _ in sample_rows()[1000:1100]], label=0)
    pairs = pd.concat([PAIRS, sharing], ignore_index=True)
    votes = votes_on(pairs, ana=0, ben=0, chen=0.2, contrary=1)
    mistaken = votes[:50].assign(label=1 - votes.label[:50])
    mirrored = votes[::3].assign(q1=votes.q2.str.upper(), q2=votes.q1)
    pd.concat([mistaken, votes, mirrored]).to_csv(file := tmp_path / "votes.csv", index=False)

    spec = tiny_spec(datasets={"a": {"train": file, "vector_size": 4}}, noise_rates=["given"])
    (swept,) = (cell.corpus for cell in make_plan(load_spec(spec)).cells.values())
    seen, train_run = [], from_pairs.train_run
    monkeypatch.setattr(from_pairs, "train_run", lambda r, *a: seen.append(r) or train_run(r, *a))
    lnrc.train(file, out=tmp_path / "model", **LEXICAL)
    trained, table = seen[0].corpus, lnrc.audit(file, quick=True, vector_size=4).table

    truth = {frozenset((a, b)): y for a, b, y in pairs.to_numpy()}
    rows = zip(table.text_a.str.lower(), table.text_b, table.consensus_label, strict=True)
    assert {frozenset((a, b)): y for a, b, y in rows} == truth
    assert labels_of(trained, trained.train, trained.dev) == truth
    assert labels_of(swept, swept.dev) == labels_of(trained, trained.dev)
    assert labels_of(swept, swept.train, swept.test) == labels_of(trained, trained.train)
    splits = swept.train, swept.dev, swept.test
    assert [len(each) for each in splits] == [320, 40, 40]
    sentences = [sentences_of(swept, each) for each in splits]
    assert sum(map(len, sentences)) == len(set.union(*sentences))


def test_a_sweep_outvotes_neither_a_good_rater_nor_trains_on_single_votes(tmp_path):
    votes = votes_on(PAIRS, ana=0.05, ben=0.15, chen=0.15, contrary=0.95)
    corpus = load(tmp_path, {"train": votes})
    found = labels_of(corpus, corpus.train, corpus.dev, corpus.test)
    assert len(corpus.train) + len(corpus.dev) + len(corpus.test) == 300
    assert np.mean([found[frozenset((a, b))] == y for a, b, y in PAIRS.to_numpy()]) > 0.97


@pytest.mark.parametrize("split_by", [None, "pair", "question"])
def test_copies_count_once_in_held_out_pairs_and_stay_in_train(tmp_path, split_by):
    once = load(tmp_path, {"train": PAIRS}, split_by=split_by)
    thrice = load(tmp_path, {"train": pd.concat([PAIRS] * 3)}, split_by=split_by)
    assert [len(thrice.train), len(thrice.dev), len(thrice.test)] == [720, 30, 30]
    assert labels_of(thrice, thrice.test) == labels_of(once, once.test)


def test_copies_of_a_test_pair_move_no_score(tmp_path):
    test = pd.DataFrame(sample_rows()[300:400], columns=COLUMNS)
    copied = pd.concat([test, *[test[:1].assign(q1=test.q2[0].upper(), q2=test.q1[0])] * 400])
    plain, padded = (lnrc.train(PAIRS, test=t, out=tmp_path, **LEXICAL) for t in (test, copied))
    assert (padded.test, padded.test.pairs) == (plain.test, 100)
    corpus = load(
        tmp_path, {"train": PAIRS[50:], "dev": pd.concat([PAIRS[:50]] * 9), "test": copied}
    )
    assert (len(corpus.dev), len(corpus.test)) == (50, 100)


def test_a_test_pair_with_both_labels_is_left_out_and_counted(tmp_path, caplog):
    test = pd.concat([PAIRS[:50], PAIRS[:2].assign(label=1 - PAIRS.label[:2]), PAIRS[:1]])
    corpus = load(tmp_path, {"train": PAIRS[50:], "test": test})
    assert corpus.test.labels.tolist() == PAIRS.label[:50].drop(1).tolist()
    assert "because their labels tie: 1." in caplog.text


def test_a_web_of_shared_sentences_stays_in_train(tmp_path):
    chain = [(f"link {n}", f"link {n + 1}", n % 2) for n in range(300)]
    corpus = load(tmp_path, {"train": pd.concat([pd.DataFrame(chain, columns=COLUMNS), PAIRS])})
    sentences = [sentences_of(corpus, each) for each in (corpus.train, corpus.dev, corpus.test)]
    assert sum(map(len, sentences)) == len(set.union(*sentences))
    assert (len(corpus.dev), len(corpus.test)) == (60, 60)


def test_where_all_pairs_are_linked_that_is_said_or_they_are_cut_apart(tmp_path, caplog):
    chain = pd.DataFrame([(f"a {n}", f"a {n + 1}", n % 2) for n in range(300)], columns=COLUMNS)
    assert load(tmp_path, {"train": chain}).new_test_rows is not None
    assert "dev pairs share one with train" in caplog.text
    assert load(tmp_path, {"train": chain}, split_by="question").new_test_rows is None


def test_the_test_pairs_with_new_sentences_are_scored_apart(tmp_path, call):
    new = [(f"{a} now", f"{b} now", y) for a, b, y in sample_rows()[300:340]]
    seen = [(a.upper(), f"{b} then", y) for a, b, y in sample_rows()[:60]]
    train, test = (
        write_pairs(tmp_path / "a", sample_rows()[:300]),
        write_pairs(tmp_path / "b", seen + new),
    )
    code, out, errors = call("train", train, "--test", test, "--method", "lexical")
    assert (code, "share a sentence with train or dev: 60." in errors) == (0, True)
    frame = pd.DataFrame(new, columns=COLUMNS)
    accuracy = (lnrc.predict("model", frame).predicted_label == frame.label).mean()
    assert f"New texts, 40 pairs{accuracy:13.1%}" in out

    data = {"a": {"train": train, "test": test, "vector_size": 4}}
    spec = tiny_spec(datasets=data, methods=["lexical"], noise_rates=[0], resources=LOCAL)
    lnrc.sweep(spec, out="runs")
    (arrays,) = map(np.load, tmp_path.glob("runs/trainings/*.npz"))
    accuracy = ((arrays["test_log_odds"][60:] > 0) == frame.label).mean()
    assert pd.read_csv("runs/results.csv").new_sentences_accuracy.tolist() == [accuracy]
    table = (tmp_path / "runs/report/table1.md").read_text()
    assert f"{100 * accuracy:.2f}" in table.split("on new sentences alone")[1]


@pytest.mark.parametrize("role", ["dev", "test"])
@pytest.mark.parametrize("named", [False, True])
def test_a_dev_or_test_file_with_reversed_labels_stops(tmp_path, role, named):
    other = pd.DataFrame(sample_rows()[300:600], columns=COLUMNS)
    # Naming the train file's match must not let the other file's labels through.
    frames = {
        "train": PAIRS.assign(label=PAIRS.label ^ named),
        role: other.assign(label=other.label ^ (not named)),
    }
    frames = {name: frame.astype({"label": int}) for name, frame in frames.items()}
    keys = {"positive_label": "0"} if named else {}
    with pytest.raises(lnrc.InputError, match=rf"{role}\.csv: Its labels look reversed"):
        load(tmp_path, frames, **keys)
    with pytest.raises(lnrc.InputError, match="look reversed"):
        lnrc.train(frames["train"], out=tmp_path / "m", **{role: frames[role]}, **keys)
    assert len(getattr(load(tmp_path, frames, trust_labels=True, **keys), role)) == 300


def test_a_test_file_need_not_name_annotators(tmp_path):
    votes = votes_on(PAIRS[50:], a=0, b=0, c=0.3).rename(columns={"annotator": "who"})
    corpus = load(tmp_path, {"train": votes, "test": PAIRS[:50]}, annotator_column="who")
    assert (len(corpus.train) + len(corpus.dev), len(corpus.test)) == (250, 50)


@pytest.mark.parametrize("others", [0, 2])
def test_a_corrected_vote_replaces_the_first_however_few_pairs_have_several(tmp_path, others):
    votes = votes_on(PAIRS, ana=0)
    first = pd.concat([votes[:5].assign(label=1 - votes.label[:5], annotator="Ana")] * 3)
    frame = pd.concat([first, votes, votes[:others].assign(annotator="ben")], ignore_index=True)
    corpus = load(tmp_path, {"train": frame})
    found = labels_of(corpus, corpus.train, corpus.dev, corpus.test)
    assert found == {frozenset((a, b)): y for a, b, y in PAIRS.to_numpy()}
    assert len(corpus.train) == 240
    table = lnrc.audit(frame, quick=True, vector_size=4).table.sort_index()
    assert (table.votes_for_match + table.votes_against).max() == 1 + bool(others)
    assert table.is_label_issue[:15].all()


def label_studio(answers):
    annotations = [
        {"completed_by": who, "updated_at": f"2024-05-0{day}T10:00:00Z"}
        | {"result": [{"from_name": "same", "value": {"choices": [word]}}]}
        for day, who, word in answers[::-1]
    ]
    return json.dumps([{"data": {"q1": "a b", "q2": "c d"}, "annotations": annotations}])


def flat_label_studio(answers):
    rows = [
        {"id": 1, "q1": "a b", "q2": "c d", "annotation_id": day, "annotator": who, "same": word}
        | {"updated_at": f"2024-05-0{day} 10:00"}
        for day, who, word in answers[::-1]
    ]
    return pd.DataFrame(rows).to_csv(index=False)


def prodigy(answers):
    tasks = (
        {"q1": "a b", "q2": "c d", "_task_hash": 1, "_annotator_id": who}
        | {"answer": "accept" if word == "yes" else "reject"}
        for _, who, word in answers
    )
    return "\n".join(map(json.dumps, tasks))


def mturk(answers):
    rows = [("a b", "c d", who, word) for _, who, word in answers]
    return pd.DataFrame(rows, columns=["Input.a", "Input.b", "WorkerId", "Answer.same"]).to_csv()


def in_lists(answers):
    _, people, words = zip(*answers, strict=True)
    return json.dumps([{"q1": "a b", "q2": "c d", "votes": words, "annotators": people}])


@pytest.mark.parametrize("write", [label_studio, flat_label_studio, prodigy, mturk, in_lists])
@pytest.mark.parametrize(
    "words", [["no", "no", "no", "yes", "yes"], ["no", "no", "yes", "yes", "no"]]
)
def test_in_an_export_a_person_counts_once_by_their_last_answer(tmp_path, write, words):
    answers = [*zip(range(1, 6), ["ana", "ana", "ana", "ben", "chen"], words, strict=True)]
    pairs = read_content(tmp_path, write(answers))
    assert (pairs.labels.tolist(), sorted(pairs.votes.labels)) == ([1], [0, 1, 1])


@pytest.mark.parametrize(
    ("keys", "raw_rows"),
    [
        ({"source": "qqp"}, True),
        ({"source": "qqp", "train": "quora.tsv"}, True),
        ({"source": "qqp", "raw_rows": False}, False),
        ({"source": "synthetic"}, True),
        ({"source": "synthetic", "train": "mine.csv"}, False),
        ({"train": "mine.csv"}, False),
    ],
)
def test_only_named_data_takes_raw_rows_by_default(keys, raw_rows):
    assert Dataset.parse(keys).raw_rows == raw_rows
