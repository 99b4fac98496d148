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
        "Morning all,\n{}\nSent from my iPhone",
        "{} Thanks, Bako Rumi. This email is confidential. It is intended for you alone.",
        "Hi,\r\n{}\r\nRegards,\r\nBako\r\nT: +44 20 0000\r\n\r\nGet Outlook for Android",
        "Hi,\n\n{}\n\nBako Rumi",
        "{}\n\nBako Rumi\nOwner, Zeta Systems\n+1 555 010 0000",
        "{} Regards, Bako Rumi Zeta Ltd is registered in England, company no. 1. Office: Leeds.",
        "My name is Bako Rumi and I work at Zeta Ltd. {} Any help would be appreciated.",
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


@pytest.mark.parametrize("detail", ["Order #4471", "Account: 4471", "Invoice number A-4471"])
def test_a_detail_of_the_case_under_the_signature_is_kept(detail):
    assert without_courtesies(f"{MESSAGE}\nThanks,\nBako\n{detail}") == f"{MESSAGE}\n{detail}"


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
        "Dear Santa, Christmas mug 11oz",
        "A shirt with a collar.\n\nNavy Blue",
        "Zeta Inc.\nBako Rumi\n+1 555 010 0000",
        "Add a user. Thanks. Name: Bako Rumi",
        "Send it to the address below.\nThanks\nBako Rumi\n12 Oak Road",
        "Help. This message is confidential but everybody can read it.",
        "Which driver do I need?\nZeta Inkjet",
        "Hi Tech Plumbing\n12 Oak Road",
        "I registered in March but got no confirmation.",
        "My car is registered in Texas, and its number is wrong.",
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
