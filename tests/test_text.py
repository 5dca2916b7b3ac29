import pytest

from tame3d.text import clean_label, clean_text


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Isn\u2019t it \u201cred\u201d\uff1f", 'Isn\'t it "red"?'),
        ("\ufeffso\u00adfa\u200b\u00a0 bed\r\n", "sofa bed"),
        ("cafe\u0301 \uff54\uff56", "café tv"),
        ("\u22121\u00bd m\u00b2", "-1\u00bd m\u00b2"),
        ("\x1b[32m左边\x1b[0m", "左边"),
    ],
)
def test_text_is_read_as_it_looks(typed, read):
    assert clean_text(typed) == read == clean_text(read)


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ("chair", ["chair_7", "Chair.007", "chair 7", "CHAIR7", "chair-7", "07_chair", "chair #2"]),
        ("chair", ["Chair (2)", "Chair(Clone)", "chair.n.01", "Chair_3fa85f64", "Chair|-1.2|+0.5"]),
        ("coffee table", ["coffeeTable", "CoffeeTable_01", "coffee-table", "COFFEE_TABLE2"]),
        ("tv stand", ["TVStand", "tvStand1", "TV stand."]),
        ("3d printer", ["3D printer"]),
        ("t-shirt", ["T-shirt 2"]),
        ("椅子", ["椅子\uff11"]),
        ("17", ["17"]),
    ],
)
def test_a_label_is_the_kind_that_it_names(kind, labels):
    assert {clean_label(label) for label in [*labels, kind]} == {kind}
