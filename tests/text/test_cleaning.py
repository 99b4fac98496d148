import pytest

from lnrc.text.cleaning import clean


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("What’s 5% of $10,000?", "what is 5 percent of 10000"),
        ("I can't pay 20k, and won't.", "i can not pay 20000 and will not"),
        ("Isn't Ann's C++ 3.5 (or C#) fine?", "is not ann c++ 3.5 or c# fine"),
        ("?!", ""),
    ],
)
def test_cleaning(text, cleaned):
    assert clean(text) == cleaned
