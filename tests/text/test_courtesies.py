"""Greetings and sign-offs, and what only looks like one. All texts and names are synthetic."""

import pytest

from lnrc.text.courtesies import without_courtesies

MESSAGE = "The VPN is down."


@pytest.mark.parametrize(
    "letter",
    [
        "Hi team, {} Kind regards, Bako Rumi",
        "Dear IT help desk, {} Many thanks for your help, Bako Rumi",
        "Dear Mr. Rumi, I hope this message finds you well. {} Best, B. K. Rumi",
        "Hello,\n\n{}\n\nThanks,\nBako Rumi\nHead of Sales | Zeta Ltd.\n+44 20 0000\nb@example.com",
        "Hi Bako Rumi,\n{}\nCheers\nTelu",
        "Hi, this is Bako Rumi from Finance. {}\n-- \nBako",
        "Good morning all! {} Thanks in advance! Best regards, Bako Rumi, north office",
        "{}\nSent from my iPhone",
        "{} Thanks, Bako Rumi. This email is confidential. Delete it if it is not for you.",
        "Sehr geehrte Damen und Herren, {} Mit freundlichen Grüßen Bako Rumi",
        "客服你好，{}谢谢，某某",
    ],
)
def test_only_the_message_is_left(letter):
    assert without_courtesies(letter.format(MESSAGE)) == MESSAGE


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_name_is_found_where_all_letters_have_one_case(case):
    assert without_courtesies(case(f"Hi all, {MESSAGE} Thanks, Bako Rumi")) == case(MESSAGE)
    assert without_courtesies(kept := case("Fixed. Thanks, but the VPN is down")) == kept


def test_a_long_line_that_is_nearly_a_signature_stays():
    text = f"{MESSAGE} Thanks, Bako {'A.b ' * 39}is down too"
    assert without_courtesies(text) == text


def test_a_title_before_the_greeting_and_a_postscript_are_kept():
    letter = f"No network Hi team, {MESSAGE} Regards, Bako\nPS: so is the wifi"
    assert without_courtesies(letter) == f"No network {MESSAGE}\nPS: so is the wifi"


@pytest.mark.parametrize(
    "text",
    [
        "Hi there!",
        "Thanks, Bako",
        "Hello Kitty backpack, pink and white",
        "Hi Vis Jacket, Yellow",
        "Good Morning Vietnam, 1987",
        "12, Best Street",
        "A. Best, B. Rumi. Deep Learning.",
        "Rua Alta 5, Recife, BR",
        "Fixed. Thanks, but the scanner is still broken.",
        "It broke, thanks to Windows",
        "What is the rule with regards to Sundays?",
        "Why was it sent from my account",
        "日语怎么说谢谢",
        "你好漂亮是什么意思",
    ],
)
def test_the_same_words_in_a_message_stay(text):
    assert without_courtesies(text) == text
