import pytest

from lookalike.errors import UsageError
from lookalike.palette import parse

NAVY, GOLD, DODGER = [0, 0, 128], [255, 215, 0], [30, 144, 255]


@pytest.mark.parametrize(
    ("text", "colors", "shares"),
    [
        ("#1e90ff", [DODGER], [1]),
        ("1E90FF, Dodger Blue,", [DODGER, DODGER], [0.5, 0.5]),
        ("navy:60%, gold:0.2", [NAVY, GOLD], [0.6, 0.2]),
        ("navy : 60 %, gold, #fff", [NAVY, GOLD, [255] * 3], [0.6, 0.2, 0.2]),
        ("navy:67%, gold:34%", [NAVY, GOLD], [67 / 101, 34 / 101]),
    ],
)
def test_colours_and_shares(text, colors, shares):
    found = parse(text)
    assert found[0].tolist() == colors
    assert found[1] == pytest.approx(shares)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" , ", "Name a colour"),
        ("turqoise", "Did you mean turquoise"),
        ("#12345", "no colour '#12345'"),
        ("navy:60", "60%, but not '60'"),
        ("navy:nan", "but not 'nan'"),
        ("navy:0", "above 0"),
        ("navy:", "A share"),
        ("navy:70%, gold:50%", "120%"),
        ("navy:100%, gold", "nothing for gold"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse(text)
