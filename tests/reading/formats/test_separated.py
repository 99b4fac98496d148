import pytest

from tests.support import read_content, rows_of

HEADER = "question1\tquestion2\tis_duplicate\n"


def test_an_unmatched_mark_and_a_quoted_field_of_several_lines_in_one_file(tmp_path):
    text = HEADER + '"Open\tb\t1\nc\td\t0\n"two\n\nlines"\t"say ""hi"""\t1\nshort\t0\ne\tf\t0\n'
    pairs = read_content(tmp_path, text)
    expected = [('"Open', "b", 1), ("c", "d", 0), ("two\n\nlines", 'say "hi"', 1), ("e", "f", 0)]
    assert rows_of(pairs) == expected
    assert [each.line for each in pairs.rejected] == [7]


@pytest.mark.parametrize("between", [0, 1, 3])
def test_two_stray_marks_do_not_swallow_the_rows_between_them(tmp_path, between):
    text = HEADER + '"Open\tb\t1\n' + "c\td\t0\n" * between + 'a 5"\tnail\t0\n'
    expected = [('"Open', "b", 1), *[("c", "d", 0)] * between, ('a 5"', "nail", 0)]
    assert rows_of(read_content(tmp_path, text)) == expected


def test_marks_around_a_whole_text_follow_the_habit_of_the_file(tmp_path):
    row = '"Hello"\tb\t1\n'
    assert read_content(tmp_path, HEADER + row + 'say "hi"\td\t0\n').first[0] == '"Hello"'
    assert read_content(tmp_path, HEADER + row + '"say ""hi"""\td\t0\n').first[0] == "Hello"


def test_a_short_record_is_not_mended_by_splitting_its_quoted_comma(tmp_path):
    pairs = read_content(tmp_path, 'q1,q2,label\na b,c d,0\n"one, two",1\ne f,g h,1\n')
    assert [each.line for each in pairs.rejected] == [3]


def test_commas_in_every_text_do_not_beat_the_tab(tmp_path):
    pairs = read_content(tmp_path, "Well, yes\tOh, no\nSo, why\tNow, how\n")
    assert rows_of(pairs) == [("Well, yes", "Oh, no", None), ("So, why", "Now, how", None)]


@pytest.mark.parametrize("separator", [" ||| ", "[SEP]", "\x01", "##", "^"])
def test_other_separators_are_found(tmp_path, separator):
    text = f"one, a{separator}two b{separator}1\nthree c{separator}four d{separator}0"
    assert rows_of(read_content(tmp_path, text)) == [
        ("one, a", "two b", 1),
        ("three c", "four d", 0),
    ]


def test_a_separator_can_be_named(tmp_path):
    pairs = read_content(tmp_path, "a b => c d => 1\ne f => g h => 0", separator="=>")
    assert rows_of(pairs) == [("a b", "c d", 1), ("e f", "g h", 0)]


def test_only_real_line_ends_end_a_line(tmp_path):
    odd = "a\rb\u2028c\x85d\x0ce"
    assert read_content(tmp_path, HEADER + f"{odd}\tf\t1\ng\th\t0\n").first == [odd, "g"]
    assert len(read_content(tmp_path, (HEADER + "a\tb\t1\nc\td\t0\n").replace("\n", "\r"))) == 2


def test_flawless_csv_keeps_quoted_lines_that_look_like_records(tmp_path):
    unlabelled = read_content(tmp_path, 'q1,q2\nHi?,"Hello?\nThanks, Bob"\na b,c d\n')
    assert unlabelled.second == ["Hello?\nThanks, Bob", "c d"]
    labelled = read_content(tmp_path, 'q1,q2,label\n"a\nb, c, 1\nd",e f,0\ng h,i j,1\n')
    assert labelled.first == ["a\nb, c, 1\nd", "g h"]


def test_stray_marks_that_happen_to_make_valid_csv_swallow_nothing(tmp_path):
    pairs = read_content(tmp_path, 'q1,q2,label\n"Open,b,1\nc,d,0\na 5",nail,0\n')
    assert pairs.first == ['"Open', "c", 'a 5"']
