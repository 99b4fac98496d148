"""Which texts fill one template with different values. All texts are synthetic."""

import pytest

from lnrc.text.slot_values import differ, words_of
from lnrc.text.templates import difference, difference_alone, find_templates, followed, frame_of

TOWNS = ["Leeds", "Porto", "San Diego", "San Jose", "Tartu", "Graz"]
FOODS = ["rice", "eggs", "beans", "corn", "pasta", "kale", "peas", "leeks"]
QUESTION = "Where can I rent a furnished flat in {} for six months?"


def between(first, second, texts):
    templates = find_templates(texts)
    return difference(followed(templates, first) + followed(templates, second), first, second)


@pytest.mark.parametrize(
    ("template", "values", "kind"),
    [
        (QUESTION, TOWNS, "name"),
        (QUESTION, TOWNS[:3], None),
        (QUESTION, [*map(str.lower, TOWNS)], "word"),
        (
            "{} add a second user",
            ["I need to", "Want to", "Is there a way to", "Help me to"],
            "word",
        ),
        ("cheap flights for a family of four to {}", TOWNS, "name"),
        ("{} is too expensive for most students", TOWNS, "name"),
        ("Why is {0} so wet, and will {0} be drier in May?", TOWNS, "name"),
        ("How do I fix error {} in the printer driver?", range(10001, 10007), "number"),
        ("The printer on the third floor is jammed. Posted by {}", TOWNS, "aside"),
        ("{}: the printer on the third floor is jammed", ["Re", "FYI", "Fwd", "Bump"], None),
        ("{}: the printer on the third floor is jammed", TOWNS, "tag"),
        ("Slim phone with a steel case ({}GB)", [64, 128, 256, 512], "tag"),
        (
            "How long should I boil {} for?",
            FOODS,
            "name",
        ),
        ("How did {} (2016 film) get made, and why?", TOWNS, "name"),
        ("How many parks are in {} in the end?", ["the Hague", "the Valley", *TOWNS], "name"),
        ("Cheap flights to {}", TOWNS, "name"),
        ("how to learn {}", ["fast", "well", "quickly", "better"], None),
        ("从{}坐火车到北京要多长时间", ["上海", "广州", "成都", "乌鲁木齐"], "word"),
        (QUESTION, ["Edinburgh", "Edinburg", "Ednburgh", "Edinbrugh", "Edinburh"], None),
    ],
)
def test_several_values_in_one_slot_make_a_template(template, values, kind):
    texts = [*map(template.format, values)]
    assert between(*texts[:2], texts) == kind


@pytest.mark.parametrize(
    ("other", "kind"),
    [
        (QUESTION.format("San Jose"), "name"),
        (QUESTION.format("Ghent"), "name"),
        (QUESTION.format("Porto").replace("furnished", "furnised"), "name"),
        (QUESTION.format("San Dieggo"), None),
        (QUESTION.format("San-Diego"), None),
        (QUESTION.format("South San Diego"), "word"),
        (QUESTION.format("San Diego").replace("can", "could"), None),
        ("Six months in Porto: any flats?", None),
    ],
)
def test_only_another_value_is_a_difference(other, kind):
    texts = [*map(QUESTION.format, TOWNS)]
    assert between(texts[2], other, texts) == kind


def test_texts_that_share_one_of_two_values_differ():
    template = "How hard is it to get a job at {} when you live in {} with no car?"
    texts = [*map(template.format, ["Acme", "Acme", "Bolt", "Cobalt", "Dunmore", "Elm"], TOWNS)]
    assert between(*texts[:2], texts) == "name"


def test_remarks_on_a_text_that_stands_alone_too_are_no_values():
    report = "the printer on the third floor is jammed"
    texts = [f"{report} {remark}" for remark in ("please help", "again", "any ideas", "urgent", "")]
    assert between(*texts[:2], texts) is None


def test_a_slot_in_a_sentence_beside_different_messages_is_no_template():
    texts = [
        f"{' '.join(f'{town}{n}' for n in range(9))}. This was sent from our office in {town}"
        for town in "abcdef"
    ]
    assert not find_templates(texts)


@pytest.mark.parametrize(
    "values",
    ["1.5|15", "10.0.1.12|10.0.11.2", "C|C++", "C#|C++", "XL|XXL", "US|Uzbekistan", "Iran|Iraq",
     "Austria|Australia", "Slovakia|Slovenia", "Niger|Nigeria", "Mill Road|Mill Lane", "-15|15",
     ".5mg|5mg", "100mg|100g", "1,5|15", "2026-1-12|2026-11-2"],
)  # fmt: skip
def test_values_that_look_alike_differ(values):
    assert differ(*map(words_of, values.split("|")))


@pytest.mark.parametrize(
    "values",
    ["Rome|Rmoe", "Leeds|Leds", "Edinburgh|Edinborgh", "1,000|1000", "Coca-Cola|Coca Cola",
     "55 Mill Road|55 Mill Rd.", "Zürich|Zurich", "“Dublin”|Dublin", "64GB|64 GB"],
)  # fmt: skip
def test_two_spellings_are_one_value(values):
    assert not differ(*map(words_of, values.split("|")))


def test_a_frame_is_a_text_without_its_values():
    texts = [*map(QUESTION.format, TOWNS)]
    found = frame_of(followed(find_templates(texts), texts[2]), texts[2])
    assert found == "Where can I rent a furnished flat in for six months?"


def test_the_way_back_is_another_route():
    route = "What is the cheapest flight from {} to {} in summer?"
    texts = [*map(route.format, TOWNS, TOWNS[::-1])]
    assert between(texts[0], texts[-1], texts) == "name"


def test_a_slot_counts_though_most_texts_have_one_value():
    texts = [
        *map("A room in {} for {} nights in summer".format, TOWNS * 2, [2] * 7 + [3, 4, 5, 6, 7])
    ]
    assert between(texts[1], texts[7], texts) == "number"


def test_a_labelled_pair_shows_its_difference_with_no_list():
    first = QUESTION.format("Leeds")
    others = [QUESTION.format("Porto"), QUESTION.format("Leds"), "Flats in Porto?"]
    assert [difference_alone(first, other) for other in others] == ["name", None, None]


def test_a_rarer_form_of_a_template_is_one_too():
    regions = ["North Rhine"] * 16 + ["Lower Saxony"] * 4
    towns = [f"{letter}orf{letter.lower()}" for letter in "BCDFGHJKLMNPQRSTVWXZ"]
    texts = [*map("Who fits solar panels near {}, {}?".format, towns, regions)]
    assert between(*texts[-2:], texts) == "name"


def test_a_value_that_an_edit_moves_to_another_slot_is_no_difference():
    advert = "{0} seeks a cook in {1} for six months. About {0}: we are a small firm".format
    texts = [*map(advert, ["Acme", "Bolt", "Cobalt", "Dunmore", "Elm", "Fenwick"], TOWNS)]
    assert between(texts[0], texts[1], texts) == "name"
    assert between(texts[0], texts[0].replace("seeks a cook in", "seeks in"), texts) is None
    assert between(texts[0], f"Repost: {texts[0][5:]}", texts) is None
