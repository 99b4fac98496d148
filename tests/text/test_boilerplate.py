"""Which of the passages that a list repeats are boilerplate. All texts are synthetic."""

import pytest

from lnrc.text.boilerplate import differ_in_boilerplate, find_boilerplate, without
from lnrc.text.runs import PHRASE
from tests.support import phrase


def test_boilerplate_is_what_texts_repeat_beside_something_of_their_own():
    passage = " ".join(f"w{n}" for n in range(40))
    own = [" ".join(f"{letter}{n}" for n in range(7)) for letter in "abcde"]
    texts = [f"{passage}\n{each}" for each in own]
    assert [without(find_boilerplate(texts), text) for text in (*texts, passage)] == [*own, passage]
    assert without(find_boilerplate([*texts[:4], *own]), texts[0]) == texts[0]
    own = ["".join(chr(0x4E00 + 16 * n + place) for place in range(16)) for n in range(5)]
    chinese = [f"{each}此邮件由系统自动发送请勿直接回复谢谢" for each in own]
    assert without(find_boilerplate(chinese), chinese[0]) == own[0]


def test_a_passage_that_duplicates_share_is_no_boilerplate():
    passage = " ".join(f"w{n}" for n in range(40))
    assert not find_boilerplate([passage.replace(f"w{n} ", "typo ") for n in range(8, 30)])
    assert not find_boilerplate([f"{passage} {f'thanks{n} ' * 5}" for n in range(20)])
    quoting = [[passage, f"comment{n} " * 12][:: (-1) ** n] for n in range(10)]
    assert not find_boilerplate([*map(" ".join, quoting)])


@pytest.mark.parametrize(("count", "unsigned"), [(3, 0), (20, 10), (5, 500), (2500, 0)])
def test_a_short_greeting_or_signature_is_a_phrase_however_few_texts_have_it(count, unsigned):
    messages = [phrase(n, 4) for n in range(count)]
    texts = [f"Hello from sales, {message}\nTyped on my phone" for message in messages]
    others = [f"Hello {phrase(f'other {n}', 5)}" for n in range(unsigned)]
    found = find_boilerplate([*texts, *others])
    assert [without(found, text, PHRASE) for text in (*texts, *others)] == [*messages, *others]
    assert [without(found, text) for text in texts] == texts
    assert not find_boilerplate([*texts[:2], *others])


@pytest.mark.parametrize(
    ("template", "words", "is_phrase"),
    [
        ("The VPN is down again. {}", 3, False),
        ("How can we help you? {}", 4, True),
        ("Please describe your problem: {}", 2, True),
        ("[Helpdesk ticket, new] {}", 2, True),
        ("{}: your order has been sent", 1, False),
        ("{}. Typed on my phone", 2, True),
        ("{} sent from my phone", 2, False),
        ("{} sent from my phone", 4, True),
        ("{0} Steps to reproduce {0}", 4, True),
        ("{}，谢谢，麻烦尽快回复", 3, True),
        ("{}发自我的手机", 6, True),
    ],
)
def test_a_phrase_needs_a_message_beside_it(template, words, is_phrase):
    texts = [template.format(phrase(n, words)) for n in range(4)]
    assert bool(find_boilerplate(texts)) == is_phrase


def test_what_paraphrases_share_is_no_phrase_if_others_have_its_words_in_another_order():
    texts = [f"{phrase(n, 4)} lose belly fat" for n in range(6)]
    assert find_boilerplate(texts)
    assert not find_boilerplate([*texts, "belly fat is hard to lose", "lose fat on the belly"])


def test_a_long_signature_on_a_short_list_is_a_passage_but_a_shared_report_is_not():
    messages = [f"{phrase(n, 2)}." for n in range(3)]
    texts = [f"{message} {phrase('disclaimer', 30)}" for message in messages]
    assert [without(find_boilerplate(texts), text) for text in texts] == messages
    texts = [f"{phrase('report', 12)}. {phrase(n, 4)}" for n in range(4)]
    assert [without(find_boilerplate(texts), text) for text in texts] == texts


def test_copies_with_typing_errors_have_no_passage():
    words = phrase("copied", 24).split()
    texts = [
        " ".join(w[:-1] if i in (n, n + 2) else w for i, w in enumerate(words)) for n in range(9)
    ]
    assert not find_boilerplate(texts)


@pytest.mark.parametrize(("copies", "others"), [(5, 0), (8, 40), (40, 100)])
def test_a_message_under_several_headlines_is_no_passage(copies, others):
    adverts = [phrase(f"advert {n}", 30) for n in [*range(3)] * copies + [*range(3, 3 + others)]]
    texts = [f"{phrase(n, 8)}\n{advert}" for n, advert in enumerate(adverts)]
    found = find_boilerplate(texts)
    assert [without(found, text) for text in texts] == texts


def test_a_message_that_is_reposted_with_a_few_footers_is_no_boilerplate():
    advert, footers = phrase("advert", 30), ["", phrase("one", 5), phrase("other", 6)]
    tags = ["", "UPDATE:", "Repost:", "Bump:"]
    texts = [f"{tag} {advert} {footer}" for tag in tags for footer in footers]
    found = find_boilerplate(texts)
    assert [without(found, text) for text in texts] == texts
    assert all(advert[-99:] in without(found, text, PHRASE) for text in texts)


def test_the_start_of_a_message_is_no_passage_because_some_copies_are_cut_short():
    advert = phrase("advert", 40)
    texts = [f"{advert} {phrase(n, n)}" for n in range(4)]
    texts += [f"{advert[:139]} {phrase(-n, 8)}" for n in (1, 2)]
    assert [without(find_boilerplate(texts), text) for text in texts] == texts


def test_a_rare_footer_that_makes_its_texts_unusually_long_is_a_passage():
    messages = [phrase(n, 8) for n in range(50)]
    texts = [*(f"{each}\n{phrase('footer', 30)}" for each in messages[:5]), *messages[5:]]
    found = find_boilerplate(texts)
    assert [without(found, text) for text in texts] == messages


def test_numbers_alone_are_no_message_so_a_logs_template_stays_in():
    template = "2024-05-1{0} 10:2{0} lost the link to the database after {0}1 of {0}9 tries"
    assert not find_boilerplate([template.format(n) for n in range(9)])


def test_many_scattered_typing_errors_are_no_message():
    words = phrase("copied", 60).split()
    texts = [
        " ".join(w[:-1] if i < 48 and i % 8 == n else w for i, w in enumerate(words))
        for n in range(8)
    ]
    assert not find_boilerplate(texts)


def test_a_message_that_is_posted_often_does_not_hide_the_boilerplate_beside_it():
    messages = [*(phrase(n) for n in range(4)), *(f"{phrase('often', 20)} {n}" for n in range(6))]
    texts = [f"{phrase('about us', 20)} {message}" for message in messages]
    assert [without(find_boilerplate(texts), text) for text in texts] == messages


def test_texts_differ_in_boilerplate_only_if_each_has_some_of_its_own():
    assert differ_in_boilerplate(["a case", "a cable"], ["a", "a"])
    assert not differ_in_boilerplate(["a thanks", "b thanks"], ["a", "b"])
    assert not differ_in_boilerplate(["a thanks", "b"], ["a", "b"])
    assert not differ_in_boilerplate(["a b", "b a"], ["a", "b"])
