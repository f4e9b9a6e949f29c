"""The sections of a number format that write a date or a time. Excel counts days, from 1900 or from 1904."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache
from locale import windows_locale

from icu4py.messageformat import MessageFormat

CODE = re.compile(r"([ymdhsge])\1*|b{2,}|a{3,}|\[([hms])\2*\]|am/pm|a/p", re.IGNORECASE)
LOCALE = re.compile(r"\[\$[^-]*-(?:([\da-f]+)|([a-z]{2,3}-[a-z]+).*)\]", re.IGNORECASE)
NAMES = {"mmm": "MMM", "mmmm": "MMMM", "mmmmm": "MMMMM", "ddd": "EEE", "dddd": "EEEE", "aaa": "EEE", "aaaa": "EEEE"}
ERAS = {"g": "GGGGG", "gg": "G", "ggg": "GGGG", "e": "y", "ee": "yy"}
SECONDS = {"h": 3600, "m": 60, "s": 1}
DAY, LAST_DAY, BUDDHIST_YEARS = 86_400, 2_957_003, 543


def is_date_code(token: str) -> bool:
    return bool(CODE.fullmatch(token))


def serial_of(moment: datetime, is_1904: bool) -> float:
    return (moment.replace(tzinfo=None) - _day_zero(61, is_1904)) / timedelta(days=1)


def _day_zero(serial: float, is_1904: bool) -> datetime:
    """Excel takes 1900 for a leap year."""
    return datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 31 if serial < 60 else 30)


class DateFormat:
    def __init__(self, tokens: list[str], literal: Callable[[str], str], is_1904: bool) -> None:
        self._is_1904, self._locale, self._decimals = is_1904, "en_US", 0
        self._parts: list[tuple[str, str]] = []  # a code, or else a text
        for token in tokens:
            if found := LOCALE.fullmatch(token):
                self._locale = found[2] or windows_locale.get(int(found[1], 16) % 2**16, "en_US")
            if token == "0" and self._parts and self._parts[-1] in (("", "."), ("0", "")):
                self._parts[-1:] = [("", "."), ("0", "")] if not self._decimals else [("0", "")]
                self._decimals += 1
            else:
                self._parts.append((token.lower(), "") if is_date_code(token) else ("", literal(token)))
        codes = [(place, code.strip("[")) for place, (code, _) in enumerate(self._parts) if code]
        for n, (place, _) in enumerate(codes):  # next to hours or seconds, "m" is minutes
            is_in_a_time = (n and codes[n - 1][1][0] == "h") or any(code[0] == "s" for _, code in codes[n + 1 : n + 2])
            if self._parts[place][0] in ("m", "mm") and is_in_a_time:
                self._parts[place] = "n" * len(self._parts[place][0]), ""
        self._has_12_hours = any("/" in code for _, code in codes)

    def write(self, serial: float) -> str:
        """Empty for a number that is no date."""
        if -LAST_DAY <= serial < 0 and any(code.startswith("[") for code, _ in self._parts):
            return f"-{self.write(-serial)}"  # a duration
        if not 0 <= serial <= LAST_DAY:
            return ""
        seconds, rest = divmod(int(serial * DAY * 10**self._decimals + 0.5), 10**self._decimals)
        moment = _day_zero(serial, self._is_1904) + timedelta(seconds=seconds)
        return "".join(self._value(code, moment, seconds, rest) if code else text for code, text in self._parts)

    def _value(self, code: str, moment: datetime, seconds: int, rest: int) -> str:
        if code in ERAS and self._locale.startswith("ja"):
            return _name(ERAS[code], "ja@calendar=japanese", moment.date())
        if len(code) > 2 and code[0] in "mda" and "/" not in code:
            return _name(NAMES.get(code) or NAMES[code[:4]], self._locale, moment.date())
        match code[0]:
            case "y" | "b":
                return str(moment.year + BUDDHIST_YEARS * (code[0] == "b"))[-2 if len(code) <= 2 else 0 :]
            case "e" | "g":
                return str(moment.year) * (code[0] == "e")
            case "a":
                return code.upper().split("/")[moment.hour >= 12]
            case "[":
                return str(seconds // SECONDS[code[1]]).zfill(len(code) - 2)
            case "0":
                return str(rest).zfill(self._decimals)
            case "h":
                number = (moment.hour % 12 or 12) if self._has_12_hours else moment.hour
            case letter:
                number = getattr(moment, {"m": "month", "d": "day", "n": "minute", "s": "second"}[letter])
        return str(number).zfill(min(len(code), 2))


@lru_cache(maxsize=20_000)
def _name(pattern: str, locale: str, day: date) -> str:
    return MessageFormat(f"{{day,date,{pattern}}}", locale).format({"day": day})
