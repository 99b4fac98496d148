"""Which of the passages that a list repeats are boilerplate. All texts are synthetic."""

import pytest

from lnrc.text.boilerplate import differ_in_boilerplate, find_boilerplate, without
from tests.support import phrase


def test_boilerplate_is_what_texts_repeat_beside_something_of_their_own():
    passage = " ".join(f"w{n}" for n in range(40))
    own = [" ".join(f"{letter}{n}" for n in range(7)) for letter in "abcde"]
    texts = [f"{passage}\n{each}" for each in own]
    assert [without(find_boilerplate(texts), text) for text in (*texts, passage)] == [*own, passage]
    assert not find_boilerplate([*texts[:4], *own])
    chinese = [f"{letter * 16}此邮件由系统自动发送请勿直接回复谢谢" for letter in "甲乙丙丁戊"]
    assert without(find_boilerplate(chinese), chinese[0]) == "甲" * 16


def test_a_passage_that_duplicates_share_is_no_boilerplate():
    passage = " ".join(f"w{n}" for n in range(40))
    assert not find_boilerplate([passage.replace(f"w{n} ", "typo ") for n in range(8, 30)])
    assert not find_boilerplate([f"{passage} {f'thanks{n} ' * 5}" for n in range(20)])
    quoting = [[passage, f"comment{n} " * 12][:: (-1) ** n] for n in range(10)]
    assert not find_boilerplate([*map(" ".join, quoting)])


@pytest.mark.parametrize("count", [3, 20, 2500])
def test_a_short_greeting_or_signature_is_boilerplate_if_most_texts_have_it(count):
    # Most messages begin with the same word, which is not part of the greeting.
    messages = [f"{'How' if n % 3 else 'Why'} {phrase(n, 4)}" for n in range(count)]
    texts = [f"Hello support team, {message}\nSent from my phone" for message in messages]
    others = [f"Hello {phrase(f'other {n}', 5)}" for n in range(count // 2)]
    found = find_boilerplate([*texts, *others])
    assert [without(found, text) for text in (*texts, *others)] == [*messages, *others]
    assert not find_boilerplate([*texts[:2], others[0]])


@pytest.mark.parametrize(
    ("template", "words", "is_boilerplate"),
    [
        ("Acme Phone 24 Ultra {}", 5, False),
        ("The VPN is down again. {}", 3, False),
        ("How can we help you? {}", 4, True),
        ("{}: your order has been sent", 1, False),
        ("{}. Sent from my phone", 2, True),
        ("{}，谢谢，麻烦尽快回复", 4, True),
    ],
)
def test_what_most_texts_share_must_be_set_off_from_a_message(template, words, is_boilerplate):
    texts = [template.format(phrase(n, words)) for n in range(4)]
    assert bool(find_boilerplate(texts)) == is_boilerplate


def test_a_message_that_is_posted_often_does_not_hide_the_boilerplate_beside_it():
    messages = [*(phrase(n) for n in range(4)), *(f"{phrase('often', 20)} {n}" for n in range(6))]
    texts = [f"{phrase('about us', 20)} {message}" for message in messages]
    assert [without(find_boilerplate(texts), text) for text in texts] == messages


def test_texts_differ_in_boilerplate_only_if_each_has_some_of_its_own():
    assert differ_in_boilerplate(["a case", "a cable"], ["a", "a"])
    assert not differ_in_boilerplate(["a thanks", "b thanks"], ["a", "b"])
    assert not differ_in_boilerplate(["a thanks", "b"], ["a", "b"])
    assert not differ_in_boilerplate(["a b", "b a"], ["a", "b"])
