"""A value as Excel shows it in a number format: ECMA-376, 18.8.30 and 18.8.31."""

import operator
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import isfinite

from searchsite.extract.files.office.sheets.date_formats import DateFormat, is_date_code, serial_of

# Excel shows some of these as the reader's system would. Then a date is written as in ISO 8601, and money in dollars.
DATE, DATE_OR_TIME = "yyyy-mm-dd", "[<1]h:mm;yyyy-mm-dd"  # a date in Japan or Korea, but a time in China
BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
    **dict.fromkeys((5, 6, 42, 63, 64), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8, 44, 65, 66), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"), **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss",
    22: f"{DATE} h:mm", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0", 49: "@",
    **dict.fromkeys((14, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 81), DATE),
    **dict.fromkeys((34, 35, 52, 53, 55, 56), DATE_OR_TIME), 32: "h:mm", 33: "h:mm:ss", 77: f"{DATE} h:mm",
}  # fmt: skip
THAI = {
    59: 1,
    60: 2,
    61: 3,
    62: 4,
    67: 9,
    68: 10,
    69: 12,
    70: 13,
    72: 15,
    73: 16,
    74: 17,
    75: 20,
    76: 21,
    78: 45,
    79: 46,
    80: 47,
}
TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|([ymdhsgeba])\1*|.', re.IGNORECASE | re.DOTALL)
CONDITION = re.compile(r"\[(<=|>=|<>|[<>=]) *(-?\d+(?:\.\d+)?)\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
PADDING = {"0": "0", "?": " ", "#": ""}  # what each digit's placeholder shows where there is none
EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
DATES_REMEMBERED = 4000  # a column has the same few again and again
LONGEST_CODE = 255  # Excel's own limit


class NumberFormat:
    """Its sections are for positive numbers, negative ones, zero and text, unless they have conditions."""

    def __init__(self, code: str, is_1904: bool = False) -> None:
        sections: list[list[str]] = [[]]
        for token in (match[0] for match in TOKEN.finditer(code[:LONGEST_CODE] or "General")):
            sections.append([]) if token == ";" else sections[-1].append(token)
        self._for_text = sections.pop() if len(sections) > 3 or "@" in sections[-1] else ["@"]
        self._is_1904, sections = is_1904, sections[:3] or [["General"]]
        self._writers = [self._writer(tokens) for tokens in sections]
        self._conditions = [next(filter(None, map(CONDITION.fullmatch, tokens)), None) for tokens in sections]

    def text(self, value: str) -> str:
        if self._for_text == ["@"]:
            return value
        return "".join(value if token == "@" else literal(token) for token in self._for_text)

    def date(self, value: datetime) -> str:
        return self.number(serial_of(value, self._is_1904))

    def number(self, value: float) -> str:
        """A section that is only for negative numbers writes their sign itself."""
        if not isfinite(value):
            return "#NUM!"
        last = len(self._writers) - 1
        for place, (write, condition) in enumerate(zip(self._writers, self._conditions, strict=True)):
            if condition:
                if COMPARISONS[condition[1]](value, limit := float(condition[2])):
                    return write(abs(value) if condition[1] in ("<", "<=") and limit <= 0 else value)
            elif place == last or (value < 0 if place else value > 0 or (value == 0 and last == 1)):
                return write(abs(value) if place and not any(self._conditions) else value)
        return general(value)

    def _writer(self, tokens: list[str]) -> Callable[[float], str]:
        if any(token.lower() == "general" for token in tokens):
            return lambda value: "".join(
                general(value) if each.lower() == "general" else literal(each) for each in tokens
            )
        if any(map(is_date_code, tokens)):
            dates = DateFormat(tokens, literal, self._is_1904)
            return lru_cache(DATES_REMEMBERED)(lambda value: dates.write(value) or general(value))
        return Digits(tokens).write


def number_format(key: int, codes: Mapping[int, str], is_1904: bool) -> NumberFormat:
    """`codes` are the workbook's own."""
    return _compiled(codes.get(key) or BUILT_IN.get(THAI.get(key, key), "General"), is_1904)


_compiled = lru_cache(maxsize=100)(NumberFormat)


def general(value: float) -> str:
    """Excel cuts a long number to fit its column, but here an order's number must keep its digits."""
    if abs(value) < 2**53 and value == int(value):
        return str(int(value))
    text = f"{value:.10G}" if abs(value) < 1e8 else f"{value:.15G}"
    return f"{Decimal(text):f}" if "E" in text and 1e-9 <= abs(value) < 1 else text


def literal(token: str) -> str:
    """What a token shows that is no placeholder. In brackets stand a colour, a condition, or a currency and locale."""
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token.strip('"'), "\\": token[1:], "_": " ", "*": ""}.get(token[0], token)


class Digits:
    """A section that writes a decimal, a percentage, a fraction or a power of ten."""

    def __init__(self, tokens: list[str]) -> None:
        self._shift, self._is_grouped = 2 * tokens.count("%"), False
        self._tokens: list[str] = []
        for place, token in enumerate(tokens):
            if token != "," or not self._tokens or self._tokens[-1] not in PADDING:
                self._tokens.append(token)
            elif tokens[place + 1 : place + 2] in (["0"], ["#"], ["?"]):
                self._is_grouped = True
            else:  # each comma after the digits stands for thousands
                self._shift -= 3
        shape = "".join("0" if token in PADDING else token[0].upper() for token in self._tokens)
        self._fraction, self._exponent = re.search(r"(0+)/(0+|[1-9]\d*)", shape), re.search("(?<=[0.])E", shape)

    def write(self, value: float) -> str:
        amount, tokens = Decimal(f"{abs(value):.15g}").scaleb(self._shift), self._tokens
        if self._fraction:
            text = self._as_fraction(amount, self._fraction)
        elif self._exponent:
            text = self._as_power(amount, self._exponent.start())
        else:
            text = self._as_decimal(amount, tokens)
        return f"-{text}" if value < 0 and re.search("[1-9]", text) else text

    def _as_decimal(self, amount: Decimal, tokens: list[str]) -> str:
        point = tokens.index(".") if "." in tokens else len(tokens)
        places = sum(token in PADDING for token in tokens[point:])
        whole, _, decimals = f"{EXACT.quantize(amount, Decimal(1).scaleb(-places)):f}".partition(".")
        digits = iter(decimals.rstrip("0"))
        after = "".join(next(digits, PADDING[each]) if each in PADDING else literal(each) for each in tokens[point:])
        before = tokens[:point] if not places or PADDING.keys() & tokens[:point] else [*tokens[:point], "#"]
        return self._as_whole(whole.lstrip("0"), before) + after

    def _as_whole(self, digits: str, tokens: list[str]) -> str:
        """Placeholders are filled from the right, and the first takes all the digits that are left."""
        places = [place for place, token in enumerate(tokens) if token in PADDING]
        shown = [PADDING[token] if token in PADDING else literal(token) for token in tokens]
        if self._is_grouped and digits:
            digits = f"{int(digits):,}"
        for place in reversed(places):
            if digits:
                shown[place], digits = (digits, "") if place == places[0] else (digits[-1], digits[:-1])
        return "".join(shown)

    def _as_power(self, amount: Decimal, at: int) -> str:
        """With several placeholders before the point, the exponent is a multiple of their number."""
        before, mark, after = self._tokens[:at], self._tokens[at], self._tokens[at + 1 :]
        point = before.index(".") if "." in before else at
        step, places = (sum(token in PADDING for token in part) for part in (before[:point], before[point:]))
        step = max(step, 1)
        exponent = amount.adjusted() // step * step if amount else 0
        if EXACT.quantize(amount.scaleb(-exponent), Decimal(1).scaleb(-places)) >= 10**step:
            exponent += step
        power = ("-" if exponent < 0 else mark[1:].strip("-")) + self._as_whole(str(abs(exponent)), after)
        return self._as_decimal(amount.scaleb(-exponent), before) + mark[0] + power

    def _as_fraction(self, amount: Decimal, shape: re.Match[str]) -> str:
        before, after = self._tokens[: shape.start()], "".join(map(literal, self._tokens[shape.end() :]))
        if shape[2][0] == "0":
            above, below = Fraction(amount).limit_denominator(10 ** len(shape[2]) - 1).as_integer_ratio()
        else:
            below = int("".join(self._tokens[shape.start(2) : shape.end()]).replace("#", "").replace("?", ""))
            above = int(EXACT.to_integral_value(amount * below))
        if not PADDING.keys() & before:
            return f"{self._as_whole('', before)}{above}/{below}{after}"
        whole, above = divmod(above, below)
        return self._as_whole(str(whole or "" if above else whole), before) + f"{above}/{below}" * bool(above) + after


GENERAL = NumberFormat("General")
