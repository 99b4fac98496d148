"""`lnrc match`: the duplicates of a list, their groups, and the index."""

import json
import shutil
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest

import lnrc
from lnrc.inference.candidates import Catalogue, trigram_shares, trigrams
from lnrc.inference.clusters import cluster
from lnrc.inference.list_scoring import ListScoring
from lnrc.inference.third_texts import ThirdTexts
from lnrc.text.boilerplate import find_boilerplate
from tests.support import ROOT, SHARED, needs_shared, phrase, run, sample_rows

PAIRS = pd.DataFrame(sample_rows()[:600], columns=["q1", "q2", "label"])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match") / "model"
    lnrc.train(PAIRS, method="lexical", vector_size=8, out=folder)
    return folder


def test_two_columns_of_texts_need_a_name(model):
    with pytest.raises(lnrc.InputError, match="--text-column"):
        lnrc.match(model, PAIRS)


def test_one_link_does_not_chain_two_groups():
    same = np.equal.outer(*[np.arange(40) // 20] * 2)
    links = np.array([(19, 20), *((n, n + 1) for n in range(39) if n != 19)])

    def score(pairs):
        return np.where(same[*pairs.T] | (pairs.sum(1) * np.ptp(pairs, axis=1) == 39), 0.9, 0.05)

    groups = cluster(np.arange(40), links[::-1], score, 0.5)
    assert (np.equal.outer(groups, groups) == same).all()


def test_the_rows_reach_the_lists_threshold_and_copies_get_one_each(model, call):
    texts = [*dict.fromkeys([*PAIRS.q1[:40], *PAIRS.q2[:40]]), "", *["Zebra, please"] * 3000]
    pd.DataFrame({"id": range(100, 100 + len(texts)), "text": texts}).to_csv("a.csv", index=False)
    code, out, errors = call("match", model, "a.csv")
    found = pd.read_csv("matches.csv")
    assert (code, "at a threshold of" in out, "blank or malformed: 1" in errors) == (0, True, True)
    columns = "row_a row_b id_a id_b text_a text_b probability pair_probability group"
    assert " ".join(found) == columns
    assert found.text_b.tolist() == [texts[row] for row in found.row_b]
    copies, others = (found[(found.text_a == texts[-1]) == each] for each in (True, False))
    assert (len(copies), copies.group.nunique(), len(others) > 5) == (2999, 1, True)
    scored = lnrc.predict(model, others[["text_a", "text_b"]])
    assert scored.probability.tolist() == pytest.approx([*others.pair_probability], abs=1e-5)
    assert found.probability.min() >= float(out.split()[-2].strip(":"))
    one, every = (lnrc.match(model, texts[:40], top=top, threshold=0) for top in (1, None))
    sides = every.melt("probability", ["row_a", "row_b"])
    assert {*one.probability} == {*sides.groupby("value").probability.max()}
    assert [call("match", model, "a.csv", *more)[0] for more in ([], ["--out", "a.csv"])] == [2, 2]
    assert lnrc.match(model, ["alone"]).empty


def test_each_text_gets_its_best_matches_in_a_catalogue(model):
    catalogue = [*dict.fromkeys(PAIRS.q2[:50])]
    found = lnrc.load(model).match(
        [catalogue[7].upper(), PAIRS.q1[3]], catalogue, top=2, threshold=0
    )
    assert (found.row_a.tolist(), found.row_b[0], "group" in found) == ([0, 0, 1, 1], 7, False)
    assert found.probability[2] >= found.probability[3]


@pytest.fixture(scope="module")
def with_encoder(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("encoder")
    return lnrc.train(PAIRS, encoder=tiny_encoder, vector_size=8, out=folder).folder


@pytest.mark.slow
def test_an_encoders_embeddings_give_the_candidates(with_encoder):
    texts = [*dict.fromkeys(PAIRS.q1[:11])]
    found = lnrc.match(with_encoder, texts, threshold=0)
    assert len(found) == len(texts) * (len(texts) - 1) / 2
    scored = lnrc.predict(with_encoder, found[["text_a", "text_b"]]).probability
    assert scored.tolist() == pytest.approx([*found.pair_probability], abs=1e-4)


def variants(text, count):
    marks = ("".join(each) for size in range(1, 9) for each in product("?!", repeat=size))
    return [f"{text} {next(marks)}" for _ in range(count)]


OTHERS = [*dict.fromkeys(row[0] for row in sample_rows()[1000:1200])]


@pytest.mark.parametrize(("each", "others"), [(12, 0), (12, 150), (70, 150), (250, 150)])
def test_a_large_group_is_whole_however_it_fills_its_own_candidates(model, each, others):
    texts = [*variants("how do i buy a car", each), *variants("how can i buy a car", each)]
    found = lnrc.match(model, [*texts, *OTHERS[:others]], grouped=True)
    assert {*found.group[: 2 * each]} == {1}
    assert (found.group == 1).sum() < 2 * each + 4
    if not others:
        assert len(lnrc.match(model, texts)) == 24 * 23 / 2


def test_the_background_is_the_fiftieth_text_beyond_any_duplicates():
    angles = np.r_[np.linspace(0, 0.1, 80), np.linspace(0.5, 1.49, 100)]
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    listed = Catalogue([*map(str, range(180))], lambda texts: circle)
    assert listed.background(circle[:1], 0.01, 9) == pytest.approx([1 - np.cos(0.99)])
    assert listed.background(circle[:1], 1 - np.cos(1.2), 9).tolist() == [9]


def test_a_crowded_pair_scores_less_and_a_sure_non_match_stays_one():
    scoring, log_odds = ListScoring(share=0.75, cut=1), np.array([2.0, 2, -9])
    scores = scoring.scores(log_odds, np.array([0.5, 1, 0]))
    assert scores.tolist() == [0.25 * 2 + 4.5 * 0.5, 0.25 * 2, -0.25 * 9 + 4.5]
    found = scoring.probabilities(scores, log_odds, np.ones(len(scores)), 50)
    assert found == pytest.approx(1 / (1 + np.exp([-1.75, 0.5, 9 - 2])), abs=1e-6)


def test_a_short_list_adds_much_only_to_a_near_copy():
    found = ListScoring().probabilities(np.full(3, 9), np.zeros(3), np.array([1, 0.5, 0]), 2)
    assert found == pytest.approx(1 / (1 + np.exp([-4 * 2 / 52, -4 / 16, -4])), abs=1e-6)


def test_third_texts_speak_for_a_pair_if_they_match_both_and_against_it_if_only_one():
    # 2, 3 and 4 match both 0 and 1. 5 matches 0 alone, 6 ties with the pair, and 7 is far below it.
    strong = [*product((0, 1), (2, 3, 4)), (0, 5)]
    pairs = np.array([(0, 1), *strong, (1, 6), (0, 7), (1, 7), (8, 9)])
    thirds = ThirdTexts(pairs, np.array([1.0, *[9] * 7, 1, -7, -7, 1]), 10)
    support, weights = thirds.support(np.array([(0, 1), (8, 9)]), np.ones(2))
    assert support == pytest.approx([0.8 * np.log(1 + 3 / 3) - 0.5 * np.log(1 + 1.5), 0])
    assert weights == pytest.approx([1 / 4, 1])


def test_a_phrase_that_is_usual_in_training_does_not_make_a_short_lists_texts_alike():
    ask = "what is the difference between {}".format
    usual = trigram_shares([ask(f"{n} and {n + 1}") for n in range(100)])
    texts = [ask("irony and wit"), ask("fog and mist"), "irony or wit", "hello", "so long", "bye"]
    for shares, nearest in ((None, 1), (usual, 2)):
        vectors = Catalogue(texts, trigrams, usual=shares).vectors
        assert 1 + (vectors[1:] @ vectors[0].T).argmax() == nearest


def test_a_list_with_fewer_duplicates_gets_a_higher_threshold():
    random, scoring = np.random.RandomState(0), ListScoring(share=0.5, of_matches=(4, 1), cut=2)
    near_misses, thresholds = random.normal(-1, 1.5, 10_000), []
    for count in (30, 300, 3000):
        scores = np.r_[random.normal(4, 1, count), near_misses]
        thresholds.append(cut := scoring.threshold_for(scores, 2000))
        order = np.argsort(-scores)
        f1 = 2 * (order < count).cumsum() / (np.arange(1, len(scores) + 1) + count)
        assert f1[(1 / (1 + np.exp(2 - scores)) >= cut).sum() - 1] > f1.max() - 0.1
    assert thresholds == sorted(thresholds, reverse=True)


@pytest.mark.parametrize("matches", [20, 500, 20_000])
def test_the_cut_lies_in_a_gap_however_many_matches_are_above_it(matches):
    # Wrong labels have made the known matches' scores look more spread than they are.
    scores = np.r_[np.linspace(-2, 1, 10 * matches), np.linspace(5, 5.6, matches)]
    assert 1 < ListScoring(of_matches=(5.3, 0.6)).best_cut(scores)[0] < 5


@pytest.mark.parametrize("matches", [500, 100_000])
def test_a_long_list_keeps_its_matches_if_they_score_lower_than_in_training(matches):
    random = np.random.RandomState(0)
    true, wrong = random.uniform(0, 3.6, matches), random.exponential(0.5, 5 * matches)
    cut = ListScoring(of_matches=(2.4, 1.1)).best_cut(np.r_[true, wrong])[0]
    assert (true >= cut).mean() > 0.5 > 5 * (wrong >= cut).mean()


def test_a_short_catalogue_lowers_the_threshold_but_not_to_a_pair_in_doubt():
    strong, weak = (ListScoring(share=0.5, cut=cut).fixed_threshold(30) for cut in (2, 0.7))
    assert [strong, weak] == pytest.approx(1 / (1 + np.exp([0.5, 0.7 - 0.6])), abs=1e-4)


def test_the_order_of_a_list_changes_no_probability(model):
    one, other = (lnrc.match(model, OTHERS[::step]) for step in (1, -1))
    assert sorted(one.probability) == pytest.approx(sorted(other.probability), abs=1e-4)


@needs_shared
@pytest.mark.slow
def test_a_real_list_is_matched_better_than_by_the_cosine(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import matching

    pairs = matching.read(SHARED / "data/qqp/test.csv.gz", None)
    train, held = pairs[:1000], pairs[1000:]
    train = train.assign(label=train.label ^ (np.arange(1000) % 5 == 1))
    lists = matching.draw_lists(held, matching.known_groups(held), 0)
    (found,) = matching.measure(train, {"": lists["labelled pairs"]}, None).to_dict("records")
    assert found["match"] > max(found[name] for name in found if name.startswith("cosine"))


TICKETS = pd.DataFrame(
    {
        "Ticket ID": [2**60 + n for n in range(5)],
        "text": [
            "how do i buy a car ?",
            "",
            "zebra quartz",
            *variants("how do i buy a car", 3)[1:],
        ],
        "group": [*"vwxyz"],
    },
    index=[*"abcde"],
)


def test_the_grouped_list_has_every_record_and_keeps_one_of_each_group(model, call):
    found = lnrc.match(model, TICKETS, grouped=True)
    assert found.iloc[:, :3].equals(TICKETS.rename(columns={"group": "input_group"}))
    assert ([*found.group], found.groupby("group").keep.sum().tolist()) == (
        [1, 3, 2, 1, 1],
        [1] * 3,
    )
    assert lnrc.match(model, TICKETS.text, grouped=True).keep.equals(found.keep)
    TICKETS.to_csv("a.csv", index=False)
    assert call("match", model, "a.csv", "--grouped")[1].startswith("3 of 5 rows to keep")
    assert pd.read_csv("matches.csv").fillna("").equals(found.reset_index(drop=True))
    assert call("match", model, "a.csv", "a.csv", "--grouped", "--out", "b.csv")[0] == 2


def test_a_text_with_no_match_gets_a_row_and_both_tables_columns_are_carried(model):
    asked = pd.DataFrame({"text": ["qoph", " ", "Zebra  quartz"], "owner": [*"xyz"]})
    found = lnrc.match(model, asked, TICKETS)
    assert ([*found.owner_a], found.row_b.isna().tolist()) == ([*"xyz"], [True, True, False])
    assert found.loc[2, ["id_b", "group_b", "probability"]].tolist() == [2**60 + 2, "x", 1]


def test_texts_may_come_under_ids_or_as_records(model):
    by_id = {17: "Zebra quartz", 5: "qoph", 3: "zebra quartz"}
    records = [{"id": key, "text": text} for key, text in by_id.items()]
    for texts in (by_id, pd.Series(by_id), records):
        found = lnrc.match(model, texts)
        assert found[["row_a", "row_b", "id_a", "id_b"]].to_numpy().tolist() == [[0, 2, 17, 3]]


@pytest.mark.parametrize("step", [1, 5])
def test_a_signature_does_not_make_texts_duplicates(model, step):
    signed = [*OTHERS]
    signed[::step] = (
        f"{text} Kind regards from all of us at the front desk" for text in OTHERS[::step]
    )
    plain, found = (lnrc.match(model, texts, grouped=True).keep.sum() for texts in (OTHERS, signed))
    assert found == pytest.approx(plain, rel=0.15)


def test_the_user_is_shown_what_is_left_out_and_can_keep_it(model, call, tmp_path):
    messages = [f"{phrase(n, 2)}:" for n in range(3)]
    tickets = [f"{message} {OTHERS[0]}" for message in messages]
    (path := tmp_path / "tickets.txt").write_text("\n".join(tickets))
    errors = call("match", model, path, "--threshold", "0", "--out", "cut.csv")[2]
    assert f"{tickets[0]!r} as {messages[0]!r}" in errors
    call("match", model, path, "--threshold", "0", "--keep-boilerplate", "--out", "whole.csv")
    cut, whole = (pd.read_csv(name).probability for name in ("cut.csv", "whole.csv"))
    assert whole.min() > 2 * cut.max()


def test_a_short_list_under_one_disclaimer_is_grouped_as_it_is_without(model):
    messages = [*(phrase(n, 5) for n in range(8)), f"{phrase(0, 5)} ?"]
    signed = [f"{message}\n{phrase('disclaimer', 35)}" for message in messages]
    plain, found = (lnrc.match(model, texts, grouped=True) for texts in (messages, signed))
    assert [*found.group] == [*plain.group]
    assert found.keep.sum() == 8


def test_a_phrase_makes_no_match_of_texts_that_share_it_or_that_differ_only_in_it(model):
    # Street 0 is in both towns.
    streets = {"a": range(6), "b": (0, 7, 8, 9)}
    texts = [f"{phrase(n, 4)}, {phrase(town, 5)}" for town in "ab" for n in streets[town]]
    found, whole = (
        lnrc.match(model, texts, threshold=0, top=20, keep_boilerplate=keeps)
        .set_index(["row_a", "row_b"])
        .sort_index()
        for keeps in (False, True)
    )
    assert found.pair_probability.equals(whole.pair_probability)
    assert found.probability[0, 1] < whole.probability[0, 1] / 2
    assert found.probability[0, 6] < 0.05


@pytest.mark.parametrize(("between", "words"), [(", ", 4), (", ", 9), (" ", 9)])
def test_one_street_in_two_towns_is_no_match_however_long_their_names(model, between, words):
    streets = {phrase("a", 10): range(40), phrase("b", words): (0, *range(40, 80))}
    texts = [f"{phrase(n, 4)}{between}{town}" for town in streets for n in streets[town]]
    assert lnrc.match(model, texts, grouped=True).keep.all()


@needs_shared
@pytest.mark.parametrize("step", [1, 4])
def test_an_unpunctuated_signature_does_not_join_a_real_list(tmp_path, step):
    train, test = (pd.read_csv(SHARED / f"data/bq/{name}.csv.gz") for name in ("train", "test"))
    lnrc.train(train.sample(600, random_state=0), out=tmp_path)
    texts = [*test.iloc[:, 0].drop_duplicates().sample(120, random_state=0)]
    signed = [text if n % step else f"{text}发自我的手机邮箱" for n, text in enumerate(texts)]
    plain, found = (len(lnrc.match(tmp_path, each)) for each in (texts, signed))
    assert found < 2 * plain < len(lnrc.match(tmp_path, signed, keep_boilerplate=True))


@pytest.mark.parametrize(("template", "first"), [("{} {}", 0), ("{} {}", 10), ("{1} {0}", 0)])
def test_leaving_boilerplate_out_merges_no_products_that_differ_in_it(model, template, first):
    variants = [*product("a", range(12)), *product("b", range(first, first + 12))]
    products = [template.format(phrase(kind, 30), phrase(n, 7)) for kind, n in variants]
    assert len(find_boilerplate(products)) == 2 * 23
    found = lnrc.match(model, [*products, *OTHERS], grouped=True)
    assert found.keep[:24].all()


@pytest.mark.parametrize("greeting", ["", phrase("greeting")])
def test_one_message_matches_under_two_signatures(model, greeting):
    messages = [f"{greeting} {phrase(n)}" for n in (0, *range(11))]
    signed = [f"{each}. {phrase(f'sender {n % 2}', 20)}" for n, each in enumerate(messages)]
    assert [*lnrc.match(model, signed, grouped=True).group] == [1, *range(1, 12)]


def test_greetings_and_senders_names_neither_make_nor_hide_a_match(model):
    messages = [*(f"{phrase(n, 3)}." for n in range(8)), f"{phrase(0, 3)} ok."]
    letters = [
        f"Dear support team, I hope this finds you well. {each} Thanks, {phrase(-n, 2).title()}"
        for n, each in enumerate(messages, 1)
    ]
    plain, found = (lnrc.match(model, texts) for texts in (messages, letters))
    assert found[["row_a", "row_b"]].to_numpy().tolist() == [[0, 8]]
    assert [*found.probability] == pytest.approx([*plain.probability], abs=0.01)
    index = lnrc.load(model).index
    index.add(dict(enumerate(messages[:8])))
    assert [*index.query(letters[8]).id_b] == [0]


def test_a_model_trained_on_letters_learns_the_distances_of_their_messages(tmp_path):
    def letter(message, sender):
        return f"Hi team, {phrase(message)}. Kind regards, Bako {phrase(f's{sender}', 12).title()}"

    rows = [(letter(n, n), letter(n + n % 2 * 999, -n), 1 - n % 2) for n in range(1, 400)]
    lnrc.train(pd.DataFrame(rows, columns=PAIRS.columns), vector_size=8, out=tmp_path)
    lists = json.loads((tmp_path / "model.json").read_text())["lists"]
    assert lists["match_distance"] < lists["of_whole_texts"]["match_distance"] / 2
    letters = [letter(5000 + n // 2, 5000 + n) for n in range(40)]
    for keeps in (False, True):
        found = lnrc.match(tmp_path, letters, grouped=True, keep_boilerplate=keeps)
        assert [*found.group] == [1 + n // 2 for n in range(40)]


def test_a_passage_stays_in_if_the_labels_show_that_it_makes_a_match(tmp_path):
    def ticket(number, error):
        return f"{phrase(number)} {phrase(f'error {error}', 14)}"

    rows = [(ticket(n, n % 19), ticket(-n, (n + n % 2) % 19), 1 - n % 2) for n in range(1, 400)]
    pairs = pd.DataFrame(rows, columns=PAIRS.columns)
    lnrc.train(pairs, method="lexical", vector_size=8, out=tmp_path)
    tickets = [ticket(500 + n, 20 + n // 6) for n in range(60)]
    assert [*lnrc.match(tmp_path, tickets, grouped=True).group] == [1 + n // 6 for n in range(60)]


def filled(template, value):
    return f"{phrase(f'start {template}', 7)} {value} {phrase(f'end {template}', 7)}"


NAMES = ["".join(letters) for letters in product("BDGKM", "aeiou", "lnrst")]


@pytest.fixture(scope="module")
def never_saw_templates(tmp_path_factory):
    rows = [(phrase(n), f"{phrase(n + n % 2 * 999, 9)} ok", 1 - n % 2) for n in range(400)]
    pairs, folder = pd.DataFrame(rows, columns=PAIRS.columns), tmp_path_factory.mktemp("plain")
    return lnrc.train(pairs, vector_size=8, out=folder).folder


@pytest.mark.parametrize("values", [NAMES[:5], NAMES, range(1000, 1030)], ids=len)
def test_one_question_about_many_names_is_no_group(never_saw_templates, values):
    model, texts = never_saw_templates, [filled(0, value) for value in values]
    listed = [*texts, f"{texts[0]}?", *OTHERS]
    group = lnrc.match(model, listed, grouped=True).group
    assert (group[: len(texts)].is_unique, group[len(texts)]) == (True, group[0])
    assert lnrc.match(model, texts[1:], [texts[0], *OTHERS]).row_b.isna().all()
    index = lnrc.load(model).index
    index.add(dict(enumerate([*texts[1:], *OTHERS])))
    assert index.query([texts[0], f"{texts[1]}?"]).id_b.fillna(-1).tolist() == [-1, 0]


def test_the_user_is_shown_a_template_and_can_ignore_it(never_saw_templates, call, tmp_path):
    texts = [filled(0, name) for name in NAMES[:5]]
    (path := tmp_path / "list.txt").write_text("\n".join(texts))
    assert f"{texts[0]!r} and {texts[1]!r}" in call("match", never_saw_templates, path)[2]
    assert lnrc.match(never_saw_templates, [*texts, *OTHERS], keep_boilerplate=True).row_b.min() < 5


@pytest.mark.parametrize(
    ("slot", "matches"), [("{}", True), ("{}", False), ("({})", True), ("({})", False)]
)
def test_the_labels_decide_whether_another_value_makes_another_text(tmp_path, slot, matches):
    def line(template, n):
        return filled(template, slot.format(NAMES[n % len(NAMES)]))

    rows = [(line(n % 20, n), line(n % 20, n + 31), int(matches)) for n in range(200)]
    for n in range(200):
        other = line(n % 20 + 1, n) if matches else f"{line(n % 20, n)} thanks"
        rows.append((line(n % 20, n), other, int(not matches)))
    noisy = [(a, b, label ^ (n % 7 == 0)) for n, (a, b, label) in enumerate(rows)]
    lnrc.train(pd.DataFrame(noisy, columns=PAIRS.columns), vector_size=8, out=tmp_path)
    lines = [line(50 + n // 6, n) for n in range(60)]
    assert lnrc.match(tmp_path, lines, grouped=True).keep.sum() == (10 if matches else 60)


def test_a_shared_name_does_not_speak_for_two_unlike_questions(tmp_path):
    def asked(question, name, cut=0):
        return " ".join([*phrase(f"question {question}", 7).split()[cut:], name])

    # Only matches share a name here, so the model takes any shared name for a match.
    rows = []
    for n in range(600):
        name, other = NAMES[n // 5 % 30], NAMES[(n // 5 + 7) % 30]
        rows.append((asked(n % 5, name), f"{phrase(n, 2)} {asked(n % 5, name, n % 4)}", 1))
        rows.append((asked(n % 5, name), f"{phrase(-n, 2)} {asked(n % 5, other, n % 4)}", 0))
    lnrc.train(pd.DataFrame(rows, columns=PAIRS.columns), vector_size=8, out=tmp_path)
    texts = [asked(question, name) for name in NAMES[60::7] for question in range(2)]
    found, whole = (
        lnrc.match(tmp_path, texts, threshold=0, top=20, keep_boilerplate=keeps)
        .set_index(["row_a", "row_b"])
        .loc[0, 1]
        for keeps in (False, True)
    )
    assert found.pair_probability > 0.5
    assert found.probability < whole.probability / 2


def test_a_pairs_own_probability_is_that_of_its_whole_texts(model):
    signed = [f"{text} Kind regards from all of us at the front desk" for text in OTHERS]
    for found in (lnrc.match(model, signed), lnrc.match(model, signed[:50], signed[50:]).dropna()):
        whole = lnrc.predict(model, found[["text_a", "text_b"]]).probability
        assert [*found.pair_probability] == pytest.approx([*whole], abs=1e-5) != []


def test_a_few_foreign_texts_do_not_change_a_lists_language(model, caplog):
    lnrc.match(model, [*OTHERS, "今天天气怎么样"])
    assert "language" not in caplog.text


@needs_shared
def test_rare_matches_in_training_and_a_short_catalogue_hide_no_match(tmp_path):
    pairs = pd.read_csv(SHARED / "data/qqp/dev.csv.gz").set_axis([*PAIRS], axis=1)
    matches = pairs[pairs.label == 1]
    rare = pd.concat([pairs[pairs.label == 0][:1900], matches[:100]])
    index = lnrc.load(lnrc.train(rare, metric="f1", vector_size=8, out=tmp_path).folder).index
    index.add(matches.q1[-20:])
    found = index.query(matches.q2[-20:])
    assert (found.id_a == found.id_b).sum() >= 15


def test_rows_with_no_match_do_not_pass_for_low_scores(model, tmp_path):
    rows = lnrc.match(model, OTHERS[:60], [*OTHERS[:5], *PAIRS.q2[:200]])
    assert rows.row_b.isna().sum() > 5
    with pytest.raises(lnrc.InputError, match="cannot show what is missed"):
        lnrc.threshold(
            shutil.copytree(model, tmp_path / "m"),
            rows.assign(label=rows.row_b.notna() * 1),
            metric="f1",
        )


def test_a_tickets_id_goes_before_a_column_of_row_numbers(model):
    table = pd.DataFrame({"row": [1, 2], "Ticket ID": ["T-7", "T-9"], "text": ["Zebra quartz"] * 2})
    assert lnrc.match(model, table).id_b.tolist() == ["T-9"]
    assert lnrc.match(model, table, id_column="row").id_b.tolist() == [2]


def test_the_index_answers_as_match_does_and_encodes_each_text_once(model, monkeypatch):
    encoded, index = [], lnrc.load(model).index
    assert index.query("a car").id_b.isna().tolist() == [True]
    expected = lnrc.match(model, [PAIRS.q1[0]], OTHERS[1:], threshold=0)
    monkeypatch.setattr(
        "lnrc.inference.classifier.trigrams", lambda texts: encoded.extend(texts) or trigrams(texts)
    )
    index.add({f"n{n}": text for n, text in enumerate(OTHERS[:100])})
    assert index.query(OTHERS[0]).id_b[0] == "n0"
    index.add(pd.Series(OTHERS).rename("n{}".format)[100:])
    index.remove("n0")
    found = index.query({"new": PAIRS.q1[0]}, threshold=0)
    assert ({*found.id_a}, [*found.id_b]) == ({"new"}, [f"n{n + 1}" for n in expected.row_b])
    assert [*found.probability] == pytest.approx([*expected.probability], abs=1e-5)
    assert sorted(encoded) == sorted([*OTHERS, OTHERS[0], PAIRS.q1[0]])
    for wrong in (["no ids"], TICKETS, pd.Series(["a", "b"], [1, 1])):
        with pytest.raises(lnrc.InputError, match="its own id"):
            index.add(wrong)
    assert index.query(["", OTHERS[1], 12345]).groupby("id_a").id_b.first().fillna("").tolist() == [
        "",
        "n1",
        "",
    ]
    with pytest.raises(lnrc.InputError, match="text of 1 is blank"):
        index.add({1: " "})
    assert index.query([*PAIRS.q1[:60]]).attrs == index.query(PAIRS.q1[0]).attrs != {}
    with pytest.raises(lnrc.InputError, match="no id 'n0'"):
        index.remove(["n1", "n0"])
    assert len(index.texts) == len(OTHERS) - 1


@pytest.mark.slow
def test_a_list_that_has_grown_is_encoded_only_where_it_is_new(with_encoder, monkeypatch):
    from sentence_transformers import SentenceTransformer

    encoded, encode = [], SentenceTransformer.encode
    texts = [f"{text} again" for text in OTHERS[:30]]
    monkeypatch.setattr(
        SentenceTransformer,
        "encode",
        lambda self, texts, **options: encoded.extend(texts) or encode(self, texts, **options),
    )
    for count in (20, 30, 30):
        lnrc.match(with_encoder, ["a new text"], texts[:count])
    assert sorted(encoded) == sorted(["a new text", *texts])


@pytest.mark.parametrize("name", ["format1", "format3"])
def test_a_model_of_an_earlier_format_gives_a_list_its_pairs_probabilities(name):
    found = lnrc.match(folder := ROOT / "tests/shipping" / name, OTHERS[:30], threshold=0)
    scored = lnrc.predict(folder, found[["text_a", "text_b"]]).probability
    assert [*found.probability] == pytest.approx([*scored], abs=1e-5)


def test_labelled_rows_set_the_lists_threshold_and_not_that_of_pairs(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    table = pd.DataFrame({"text": OTHERS, "title": OTHERS[::-1], "label": 1})
    rows = lnrc.match(folder, table, text_column="text", threshold=0)
    rows.assign(label=(rows.probability > 0.8).astype(int)).to_csv(
        file := tmp_path / "a", sep=";", decimal=","
    )
    chosen = lnrc.threshold(folder, file, metric="f1").threshold
    assert chosen == pytest.approx(0.8, abs=0.06)
    assert lnrc.match(folder, OTHERS[:9]).attrs["threshold"] == chosen
    before, after = (json.loads((each / "model.json").read_text()) for each in (model, folder))
    assert before == after | {"lists": after["lists"] | {"threshold": None}}
    with pytest.raises(lnrc.InputError, match="lacks this model's"):
        lnrc.threshold(shutil.copytree(ROOT / "tests/shipping/format3", tmp_path / "other"), file)


def test_a_list_in_another_script_is_split_and_warned_of(model, caplog):
    texts = ["我今天怎么才能提前还清全部借款", "我今天怎么才能提前还清全部借款呢", "天气很好"]
    assert [*lnrc.match(model, texts, grouped=True).group] == [1, 1, 2]
    assert "language is en, but much of the list is in another script" in caplog.text


@pytest.mark.slow
def test_few_pairs_train_no_network_and_the_model_needs_no_torch(tmp_path):
    assert lnrc.train(PAIRS, vector_size=8, out=tmp_path).method == "lexical"
    use = f"m = lnrc.load({str(tmp_path)!r}); m.predict([('a', 'b')]); m.match(['a b', 'a c'])"
    done = run(sys.executable, "-c", f"import sys, lnrc; {use}; print('torch' in sys.modules)")
    assert done.stdout == "False\n"


def test_a_list_with_boilerplate_is_not_encoded_again(with_encoder, monkeypatch):
    signed = [f"{phrase(n)} {phrase('signature')}" for n in range(12)]
    assert find_boilerplate(signed)
    first = lnrc.match(with_encoder, signed, threshold=0)
    monkeypatch.setattr("sentence_transformers.SentenceTransformer.encode", None)
    assert lnrc.match(with_encoder, signed, threshold=0).equals(first)
