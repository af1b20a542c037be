"""Dates in English, against days that are written out."""

from datetime import date

import pytest

from lookalike.search.periods import Calendar, Yearly

WEDNESDAY = date(2024, 7, 17)


def days(text, **options):
    return [f"{each.start} {each.end}" for each in Calendar(WEDNESDAY, **options).read(text)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("2019|five years ago|5 years ago", "2019-01-01 2020-01-01"),
        ("july 2019|jul 2019|2019-07|2019 july|july of 2019", "2019-07-01 2019-08-01"),
        ("14 july 2019|july 14th 2019|14th of july 2019|2019-07-14", "2019-07-14 2019-07-15"),
        ("december 2019", "2019-12-01 2020-01-01"),
        ("1950s|1950's", "1950-01-01 1960-01-01"),
        ("2018-2020|2018 to 2020|between 2018 and 2020", "2018-01-01 2021-01-01"),
        ("summer 2019|june to august 2019|june-august 2019", "2019-06-01 2019-09-01"),
        ("last summer", "2023-06-01 2023-09-01"),
        ("this summer", "2024-06-01 2024-09-01"),
        ("last winter", "2023-12-01 2024-03-01"),
        ("last july", "2023-07-01 2023-08-01"),
        ("last june|last month|a month ago", "2024-06-01 2024-07-01"),
        ("8 months ago", "2023-11-01 2023-12-01"),
        ("last week", "2024-07-08 2024-07-15"),
        ("last year", "2023-01-01 2024-01-01"),
        ("yesterday", "2024-07-16 2024-07-17"),
        ("before 2019|until 2018", "0001-01-01 2019-01-01"),
        ("after 2018|since 2019", "2019-01-01 9999-12-31"),
    ],
)
def test_a_date_is_its_days(texts, expected):
    for text in texts.split("|"):
        assert days(text) == [expected], text


def test_seasons_follow_the_hemisphere_and_may_span_new_year():
    assert days("last summer", southern=True) == ["2023-12-01 2024-03-01"]
    assert days("winter 2019") == ["2018-12-01 2019-03-01", "2019-12-01 2020-03-01"]


def test_a_month_or_day_without_a_year_is_in_any():
    assert Calendar(WEDNESDAY).read("july") == Yearly(7)
    assert Calendar(WEDNESDAY).read("29 february") == Yearly(2, 29)


@pytest.mark.parametrize(
    "text", ["summer", "jan", "31 june 2019", "2019-13", "1080", "last supper", "2020 to 2018", ""]
)
def test_other_words_are_no_date(text):
    assert Calendar(WEDNESDAY).read(text) is None
