"""Exports of labelling tools. Each has a match, a non-match by 2 to 1, a tie and no answer."""

import json

import numpy as np
import pandas as pd
import pytest

from lnrc import InputError
from lnrc.config.dataset import ReadOptions
from lnrc.reading.pairs import read_pairs, stream_pairs
from tests.support import read_content, rows_of

VOTES = [["Same"], ["Same", "Different", "Different"], ["Same", "Different"], []]
TEXTS = [{"q1": f"first text {n}", "q2": f"second text {n}"} for n in range(4)]
TASKS = list(enumerate(zip(TEXTS, VOTES, strict=True)))


def choice(word, question="verdict", **more):
    return {"result": [{"from_name": question, "value": {"choices": [word]}}], **more}


def label_studio():
    for n, (texts, votes) in TASKS:
        annotations = [*map(choice, votes), choice("Different", was_cancelled=True)]
        suggested = {"predictions": [choice("Different")], "drafts": [choice("Different")]}
        yield {"id": n, "data": texts | {"label": 0}, "annotations": annotations, **suggested}


def label_studio_flat():
    for n, (texts, votes) in TASKS:
        for k, vote in enumerate(votes or [None]):
            by = {"annotation_id": vote and 10 * n + k, "annotator": vote and k % 2}
            yield by | {"id": n, "label": 0, **texts, "verdict": vote}


def argilla():
    for n, (texts, votes) in TASKS:
        responses = [{"value": vote} for vote in votes or ["Same"]]
        responses.append({"value": "Different", "status": "discarded"})
        yield {
            "id": n,
            "fields": texts,
            "suggestions": {"label": {"value": "Different"}},
            "responses": {"label": responses, "remark": [{"value": f"hard case {n}"}]},
            "status": "completed" if votes else "pending",
        }


def argilla_1():
    for _, (texts, votes) in TASKS:
        responses = [{"values": {"same": {"value": v}}, "status": "submitted"} for v in votes]
        yield {"fields": texts, "responses": responses, "suggestions": [{"value": "Same"}]}


def argilla_flat():
    for _, (texts, votes) in TASKS:
        yield texts | {
            "label.responses": [*votes, "Different"],
            "label.responses.status": ["submitted"] * len(votes) + ["draft"],
            "label.suggestion": "Different",
        }


def prodigy(label=None, accepted="Same"):
    for n, (texts, votes) in TASKS:
        answers = ["accept" if vote == accepted else "reject" for vote in votes] or ["ignore"]
        for k, answer in enumerate(answers):
            yield texts | {"label": label, "answer": answer, "_task_hash": n, "_session_id": k}


def prodigy_negated():
    return prodigy("NOT_DUPLICATE", accepted="Different")


def prodigy_choices():
    for n, (texts, votes) in TASKS:
        for vote in votes or [None]:
            chosen = {"options": [{"id": "Same"}], "accept": [vote] if vote else []}
            yield texts | chosen | {"answer": "accept", "_task_hash": n}


def doccano():
    return (texts | {"label": votes, "Comments": []} for _, (texts, votes) in TASKS)


def doccano_csv():
    for _, (texts, votes) in TASKS:
        yield {"text": texts["q1"], "other": texts["q2"], "label": "#".join(votes), "Comments": ""}


WRITERS = {
    "json": json.dumps,
    "jsonl": lambda items: "\n".join(map(json.dumps, items)),
    "csv": lambda items: pd.DataFrame(items).to_csv(index=False),
    "parquet": lambda items: pd.DataFrame(items).to_parquet(),
    "csv from parquet": lambda items: pd.DataFrame(items).map(as_array).to_csv(sep=";"),
}


def as_array(cell):
    return np.array(cell) if isinstance(cell, list) else cell


@pytest.mark.parametrize(
    ("export", "writer", "name"),
    [
        (label_studio, "json", "Label Studio"),
        (label_studio_flat, "csv", "Label Studio"),
        (label_studio_flat, "json", "Label Studio"),
        (argilla, "json", "Argilla"),
        (argilla_1, "jsonl", "Argilla"),
        (argilla_flat, "parquet", "Argilla"),
        (argilla_flat, "csv", "Argilla"),
        (argilla_flat, "csv from parquet", "Argilla"),
        (prodigy, "jsonl", "Prodigy"),
        (prodigy_negated, "jsonl", "Prodigy"),
        (prodigy_choices, "jsonl", "Prodigy"),
        (doccano, "jsonl", "doccano"),
        (doccano_csv, "csv", "doccano"),
    ],
)
def test_the_label_is_the_majority_of_what_people_answered(tmp_path, export, writer, name):
    pairs = read_content(tmp_path, WRITERS[writer]([*export()]))
    assert rows_of(pairs) == [(*TEXTS[0].values(), 1), (*TEXTS[1].values(), 0)]
    assert (pairs.no_verdict, pairs.rejected, pairs.layout.name[: len(name)]) == (2, [], name)
    (scored,) = stream_pairs(tmp_path / "pairs", ReadOptions(), 10)
    assert scored.first == [texts["q1"] for texts in TEXTS]


def test_a_frame_is_read_as_its_file_is_and_merged_rows_keep_the_first_place():
    (pairs,) = stream_pairs(pd.DataFrame(label_studio_flat()), ReadOptions(), 10)
    assert (pairs.positions, pairs.cells["id"]) == ([0, 1, 4, 6], [*"0123"])
    assert read_pairs(pd.DataFrame(argilla_flat()), ReadOptions()).labels.tolist() == [1, 0]


def test_of_two_questions_the_user_names_one(tmp_path):
    tasks = [*label_studio()]
    for task in tasks:
        task["annotations"].append(choice("yes", "fluent"))
    with pytest.raises(InputError, match=r"verdict, fluent.*--label-column"):
        read_content(tmp_path, json.dumps(tasks))
    assert read_content(tmp_path, json.dumps(tasks), label_column="verdict").no_verdict == 2


def test_what_an_option_names_wins(tmp_path):
    given = read_content(tmp_path, json.dumps([*label_studio()]), label_column="data.label")
    assert given.labels.tolist() == [0] * 4
    swapped = read_content(tmp_path, json.dumps([*label_studio()]), text_columns="data.q2,q1")
    assert rows_of(swapped)[0] == ("second text 0", "first text 0", 1)
    rejecting = read_content(tmp_path, WRITERS["jsonl"](prodigy()), positive_label="reject")
    assert rejecting.labels.tolist() == [0, 1]


def test_ratings_vote_on_their_side_of_the_threshold(tmp_path):
    def task(*ratings):
        results = [{"result": [{"from_name": "r", "value": {"rating": n}}]} for n in ratings]
        return {"data": TEXTS[0], "annotations": results}

    tasks = json.dumps([task(4, 5, 1), task(1, 2, 5)])
    assert read_content(tmp_path, tasks, threshold=4).labels.tolist() == [1, 0]


def test_tasks_that_only_share_an_id_stay_apart(tmp_path):
    rows = [row | {"id": 7} for row in label_studio_flat()]
    assert read_content(tmp_path, WRITERS["csv"](rows)).labels.tolist() == [1, 0]


def test_a_task_may_show_two_records(tmp_path):
    data = {"left_name": "red lamp", "left_size": 1, "right_name": "a lamp", "right_size": 0}
    pairs = read_content(tmp_path, json.dumps([{"data": data, "annotations": [choice("Same")]}]))
    assert rows_of(pairs) == [("red lamp 1", "a lamp 0", 1)]


@pytest.mark.parametrize(
    "extra",
    [
        {"label": 1, "label.suggestion": 0},
        {"is_duplicate": 1, "labels": ["billing"]},
        {"label": ["Duplicate", "hard"]},
        {
            "answer": "accept",
            "_task_hash": 1,
            "accept": [0],
            "options": [{"id": 0, "text": "Same"}],
        },
        {"inputs": TEXTS[0], "prediction": [{"label": "no"}], "annotation": "yes"},
    ],
)
def test_tags_suggestions_and_the_numbers_of_options_are_not_verdicts(tmp_path, extra):
    pairs = read_content(tmp_path, json.dumps([TEXTS[0] | extra]))
    assert rows_of(pairs) == [(*TEXTS[0].values(), 1)]
