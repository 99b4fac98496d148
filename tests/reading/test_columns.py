import pytest

from lnrc import InputError
from tests.support import read_content, rows_of

ROWS = [
    ("How are you?", "How do you do?", 1),
    ("Where is it?", "What is it?", 0),
    ("Go on", "Stop it", 0),
]


def table(header, template):
    lines = [template.format(a=a, b=b, y=y, i=i, n=1 - y) for i, (a, b, y) in enumerate(ROWS)]
    return "\n".join([header] * bool(header) + lines)


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("id,qid1,qid2,question1,question2,is_duplicate", "{i},1{i},2{i},{a},{b},{y}"),
        ("Quality,#1 ID,#2 ID,#1 String,#2 String", "{y},70{i},80{i},{a},{b}"),
        ("SENTENCE2,SENTENCE1,LABEL,idx", "{b},{a},{y},{i}"),
        ("pair_ID,sentence_A,sentence_B,score,label", "{i},{a},{b},3.{i},{y}"),
        (
            "sentence1_parse,sentence2_parse,sentence1,sentence2,gold_label",
            "(x y),(y z),{a},{b},{y}",
        ),
        ("hypothesis,premise,label", "{b},{a},{y}"),
        ("text,text_pair,notes,labels", "{a},{b},seen by desk {i},{y}"),
        ("句子1,句子2,标签", "{a},{b},{y}"),
        ("frage,antwort,gleich", "{a},{b},{y}"),
        ("Unnamed: 0,q1,q2,reviewed,is_dup", "{i},{a},{b},{n},{y}"),
        ("q1,q2,label", "{i},{a},{b},{y}"),
        ("", "{i},{a},{b},{y}"),
        ("", "{y},{a},{b},ab12f{i}"),
    ],
)
def test_columns_are_found_by_name_or_by_content(tmp_path, header, template):
    pairs = read_content(tmp_path, table(header, template))
    assert (rows_of(pairs), pairs.rejected) == (ROWS, [])


@pytest.mark.parametrize(
    ("header", "template", "options"),
    [
        ("u,v,w,label", "{a},{b},a remark {i},{y}", {"text_columns": "u,V"}),
        ("", "{a},a remark {i},{b},{y}", {"text_columns": [1, 3]}),
        ("q1,q2,label,is_duplicate", "{a},{b},{n},{y}", {"label_column": "is_duplicate"}),
        ("", "{a},{b},{n},{y}", {"label_column": 4}),
        ("q1,q2,label", "{a},{b},kind_{y}", {"positive_label": "Kind_1"}),
        ("q1;q2;score", "{a};{b};{y},{i}5", {"threshold": 1.05}),
        ("", "{y}.{i}5,{a},{b}", {"threshold": 1}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(tmp_path, header, template, options):
    (key,) = options
    with pytest.raises(InputError, match=f"--{key.replace('_', '-')} "):
        read_content(tmp_path, table(header, template))
    assert rows_of(read_content(tmp_path, table(header, template), **options)) == ROWS


def test_a_column_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'label'"):
        read_content(tmp_path, table("q1,q2,label", "{a},{b},{y}"), label_column="lable")


@pytest.mark.parametrize("first", ["Is it so?,It is so,maybe", "Is it so?,1", "A title"])
def test_a_faulty_first_row_is_rejected_and_not_taken_for_a_header(tmp_path, first):
    pairs = read_content(tmp_path, table(first, "{a},{b},{y}"))
    assert (rows_of(pairs), [each.line for each in pairs.rejected]) == (ROWS, [1])


def test_a_pair_above_the_header_is_not_taken_for_a_title(tmp_path):
    pairs = read_content(tmp_path, "Up here,And here,1\n" + table("q1,q2,label", "{a},{b},{y}"))
    assert rows_of(pairs) == [("Up here", "And here", 1), *ROWS]


def test_an_index_is_not_taken_for_a_label(tmp_path):
    pairs = read_content(tmp_path, table("test_id,question1,question2", "{i},{a},{b}"))
    assert (pairs.labels, pairs.cells["id"]) == (None, ["0", "1", "2"])
    assert read_content(tmp_path, table("", "{i},{a},{b}")).labels is None


@pytest.mark.parametrize(
    "header",
    [
        "query,rewrite,duplicate",
        "original,rewrite,paraphrase",
        "原句,改写句,相似",
        "anchor,positive,label",
        "0,1,2",
        "V1,V2,V3",
    ],
)
def test_a_header_that_looks_like_values_is_not_a_pair(tmp_path, header):
    pairs = read_content(tmp_path, table(header, "{a},{b},{y}"))
    assert (rows_of(pairs), pairs.rejected) == (ROWS, [])


@pytest.mark.parametrize("header", ["anchor,positive", "原句,改写句", "0,1", "Query,FAQ entry"])
def test_the_header_of_unlabelled_pairs_is_not_a_pair(tmp_path, header):
    assert len(read_content(tmp_path, table(header, "{a},{b}"))) == len(ROWS)


def test_the_only_yes_of_a_file_may_be_in_its_first_row(tmp_path):
    pairs = read_content(tmp_path, "Hello,Hi,yes\nGo on,Stop it,no\nSit down,Get up,no")
    assert pairs.labels.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("header", "template", "options"),
    [
        ("q1,q2,label,score", "{a},{b},{n},{y}4.5", {"threshold": 10}),
        ("", "{a};{b};({y}2,20)", {"threshold": 10}),
        ("q1,q2,score,verdict", "{a},{b},3.{i},kind_{y}", {"positive_label": "kind_1"}),
        ("q1,q2,is_different", "{a},{b},{n}", {"positive_label": 0}),
    ],
)
def test_an_option_about_labels_finds_their_column(tmp_path, header, template, options):
    assert rows_of(read_content(tmp_path, table(header, template), **options)) == ROWS


@pytest.mark.parametrize(
    ("header", "template", "options", "fix"),
    [
        ("q1,q2,quality,target", "{a},{b},{n},{y}", {}, "--label-column"),
        ("q1,q2,verified,relation", "{a},{b},{n},kind_{y}", {}, "--positive-label"),
        ("q1,q2,is_different", "{a},{b},{n}", {}, "--positive-label"),
        ("q1,q2,label", "{a},{b},{y}", {"threshold": 4}, "--threshold"),
        ("query,title,passage,label", "{a},Page {i},{b},{y}", {}, "--text-columns"),
    ],
)
def test_rival_readings_are_not_guessed_at(tmp_path, header, template, options, fix):
    with pytest.raises(InputError, match=fix):
        read_content(tmp_path, table(header, template), **options)


def test_categories_are_not_texts_whatever_their_names(tmp_path):
    rows = "\n".join(f"en,de,Text {i} here,Text {i} there,{i % 2 * 2 - 1}" for i in range(6))
    pairs = read_content(tmp_path, "source,target,sentence,rewrite,rel\n" + rows)
    assert rows_of(pairs)[:2] == [
        ("Text 0 here", "Text 0 there", 0),
        ("Text 1 here", "Text 1 there", 1),
    ]


def test_ragged_rows_are_kept_on_request(tmp_path):
    text = table("", "{y}\t{a}\t{b}") + "\t2012\tnews"
    assert "--ragged" in read_content(tmp_path, text).excess_rejections(0.01)
    assert rows_of(read_content(tmp_path, text, ragged=True)) == ROWS
