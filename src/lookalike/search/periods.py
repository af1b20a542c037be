"""Spans of days, from English such as "July 2019", "last summer" or "2018 to 2020"."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
SHORT_MONTHS = {name[:3]: number for number, name in enumerate(MONTHS, 1)} | {"sept": 9}
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern first months
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBERS = {word: number for number, word in enumerate(COUNTS, 1)} | {"a": 1}
DAYS_AGO = {"today": 0, "yesterday": 1, "day before yesterday": 2}
DAY = timedelta(days=1)

_YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
_MONTH = f"(?P<month>{'|'.join([*MONTHS, *SHORT_MONTHS])})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
CALENDAR = [
    re.compile(form)
    for form in (
        rf"{_YEAR}(?:[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d))?)?",
        rf"{_YEAR} {_MONTH}",
        rf"(?:{_DAY} (?:of )?)?{_MONTH}(?: (?:of )?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?: {_YEAR})?",
    )
]
DECADE = re.compile(r"((?:1[89]|20)\d0)'?s")
SEASON_OF_YEAR = re.compile(rf"({'|'.join(SEASONS)}) (?:of )?{_YEAR}")
RELATIVE = re.compile(r"(this|last) (\w+)")
AGO = re.compile(rf"(\d\d?|{'|'.join(NUMBERS)}) (week|month|year)s? ago")
OPEN_ENDED = re.compile(r"(before|after|since|until) (.+)")
RANGES = (
    re.compile(r"between (.+) and (.+)"),
    re.compile(r"(.+) (?:to|until|through|[-\u2013]) (.+)"),
    re.compile(r"(\d{4}|[a-z]+)[-\u2013](\d{4}|[a-z]+ \d{4})"),
)


@dataclass(frozen=True)
class Period:
    """The days from `start` to just before `end`."""

    start: date
    end: date

    def __str__(self) -> str:
        start, last = self.start, self.end - DAY
        if start == date.min:
            return f"before {_day(self.end)}"
        if self.end == date.max:
            return f"from {_day(start)}"
        if start.day != 1 or self.end.day != 1:
            names = _day(start), _day(last)
        elif start.month != 1 or self.end.month != 1:
            names = _month(start), _month(last)
        else:
            names = str(start.year), str(last.year)
        return " to ".join(dict.fromkeys(names))


@dataclass(frozen=True)
class Yearly:
    """A month, or a day of it, in any year."""

    month: int
    day: int | None = None

    def __str__(self) -> str:
        return f"{self.day or ''} {MONTHS[self.month - 1].title()} of any year".strip()


@dataclass(frozen=True)
class Calendar:
    today: date
    southern: bool = False  # whether summer starts in December

    def read(self, text: str) -> list[Period] | Yearly | None:
        """What all of a text in lower case means, if it is a date."""
        try:
            return self._single(text) or self._range(text)
        except ValueError:  # as for 31 June
            return None

    def _range(self, text: str) -> list[Period] | None:
        if (match := OPEN_ENDED.fullmatch(text)) and (inner := self._periods(match[2])):
            start, end = inner[0].start, inner[-1].end
            bounds = {
                "before": (date.min, start),
                "until": (date.min, end),
                "since": (start, date.max),
                "after": (end, date.max),
            }
            return [Period(*bounds[match[1]])]
        for match in filter(None, (form.fullmatch(text) for form in RANGES)):
            if last := self._periods(match[2]):
                # In "June to August 2019", the year is of both.
                first = self._periods(match[1]) or self._periods(f"{match[1]} {last[0].start.year}")
                if first and first[0].start < last[-1].end:
                    return [Period(first[0].start, last[-1].end)]
        return None

    def _periods(self, text: str) -> list[Period]:
        return found if isinstance(found := self._single(text), list) else []

    def _single(self, text: str) -> list[Period] | Yearly | None:
        if match := next(filter(None, (form.fullmatch(text) for form in CALENDAR)), None):
            return None if text in SHORT_MONTHS.keys() - MONTHS else _on_calendar(match.groupdict())
        if match := DECADE.fullmatch(text):
            return [_months(int(match[1]), 1, 120)]
        if match := SEASON_OF_YEAR.fullmatch(text):
            year, first = int(match["year"]), self._first_month(match[1])
            # A season that spans New Year may be called by either of its years.
            return [_months(y, first, 3) for y in ((year - 1, year) if first == 12 else (year,))]
        if text in DAYS_AGO:
            start = self.today - DAY * DAYS_AGO[text]
            return [Period(start, start + DAY)]
        if match := AGO.fullmatch(text):
            return [self._ago(NUMBERS.get(match[1]) or int(match[1]), match[2])]
        if match := RELATIVE.fullmatch(text):
            return self._relative(match[2], is_last=match[1] == "last")
        return None

    def _relative(self, name: str, is_last: bool) -> list[Period] | None:
        if name in ("week", "month", "year"):
            return [self._ago(int(is_last), name)]
        if name not in (*SEASONS, *MONTHS):
            return None
        first, length = (self._first_month(name), 3) if name in SEASONS else (_number(name), 1)
        latest = [_months(self.today.year - back, first, length) for back in range(3)]
        # "Last" is the latest that is over, and "this" the latest that has begun.
        return [next(p for p in latest if (p.end if is_last else p.start) <= self.today)]

    def _ago(self, count: int, unit: str) -> Period:
        if unit == "week":
            monday = self.today - DAY * (self.today.weekday() + 7 * count)
            return Period(monday, monday + 7 * DAY)
        if unit == "month":
            return _months(self.today.year, self.today.month - count, 1)
        return _months(self.today.year - count, 1, 12)

    def _first_month(self, season: str) -> int:
        return (SEASONS[season] - 1 + 6 * self.southern) % 12 + 1


def _on_calendar(parts: dict[str, str | None]) -> list[Period] | Yearly:
    year, month, day = (parts.get(name) for name in ("year", "month", "day"))
    first = date(int(year or 2000), _number(month or "1"), int(day or 1))  # a leap year
    if not year:
        return Yearly(first.month, first.day if day else None)
    if day:
        return [Period(first, first + DAY)]
    return [_months(first.year, first.month, 1 if month else 12)]


def _number(month: str) -> int:
    return int(month) if month.isdecimal() else SHORT_MONTHS[month[:3]]


def _months(year: int, first: int, count: int) -> Period:
    """Whole months. The `first` may lie outside 1 to 12, and so in another year."""
    indexes = (12 * year + first - 1 + more for more in (0, count))
    return Period(*(date(index // 12, index % 12 + 1, 1) for index in indexes))


def _month(day: date) -> str:
    return f"{MONTHS[day.month - 1].title()} {day.year}"


def _day(day: date) -> str:
    return f"{day.day} {_month(day)}"
