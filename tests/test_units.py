import pytest

from tame3d.units import METRES_PER_UNIT, Measurement, read_measure, write_measure


@pytest.mark.parametrize(
    ("text", "length_m"),
    [
        ("1.8 m", 1.8),
        (" 180CM ", 1.8),
        (".5 metres", 0.5),
        ("5 ft 3 in", 1.6002),
        ("5 ft. 3 in.", 1.6002),
        ("5'3\"", 1.6002),
        ("5 foot 3", 1.6002),
        ("1 m 80", 1.8),
    ],
)
def test_a_length_is_read_as_people_write_it(text, length_m):
    assert read_measure(text).to("m") == pytest.approx(length_m)


@pytest.mark.parametrize("text", ["", "tall", "2 chairs", "3 in 5 ft", "1.2.3", "nan", "9" * 400])
def test_other_text_is_no_measure(text):
    assert read_measure(text) is None


def test_a_bare_number_is_in_whatever_unit_is_asked_for():
    assert read_measure("62") == Measurement(62)
    assert Measurement(62).to("cm") == 62


@pytest.mark.parametrize("unit", METRES_PER_UNIT)
def test_a_written_length_reads_back_to_two_centimetres(unit):
    assert read_measure(write_measure(1.8, unit)).to("m") == pytest.approx(1.8, abs=0.02)


def test_a_length_is_written_without_idle_zeros():
    assert [write_measure(1.8), write_measure(2), write_measure(1, "cm")] == [
        "1.8 m",
        "2.0 m",
        "100 cm",
    ]
