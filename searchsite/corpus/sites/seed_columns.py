"""The columns of a seed list that stand beside the seeds. One whose title names a site's option sets that option."""

import re
from typing import Any

from searchsite.corpus.sites.options import PARSERS
from searchsite.errors import InputError
from searchsite.text.inputs.lists import seed_column
from searchsite.text.inputs.tables import LineError


class SeedColumns:
    def __init__(self, text: str, name: str) -> None:
        self._name, column = name, seed_column(text, name)
        self._rows = {row.line: row for row in column.rows} if column else {}
        titles = {n: cell.strip() for n, cell in enumerate(column.titles.cells) if n != column.number} if column else {}
        self._options: dict[str, int] = {}
        self._ignored = []
        for number, title in titles.items():
            if (option := re.sub(r"[ -]", "_", title.lower())) in PARSERS and option not in self._options:
                self._options[option] = number
            elif title or any(row.cell(number) for row in self._rows.values()):
                self._ignored.append(f'"{title}"' if title else f"number {number + 1}, which has no title")

    def options_on(self, line: int) -> tuple[tuple[str, Any], ...]:
        """An empty cell sets nothing."""
        cells = ((option, self._rows[line].cell(number)) for option, number in self._options.items())
        try:
            return tuple((option, PARSERS[option](cell)) for option, cell in cells if cell)
        except InputError as error:
            raise LineError(self._name, line, f"{error}; to have a column ignored, give it another title") from None

    @property
    def summary(self) -> str:
        used = f"Columns of {self._name} used as options: {', '.join(self._options)}."
        ignored = f"Columns of {self._name} ignored, as they name no option: {', '.join(self._ignored)}."
        return " ".join([used] * bool(self._options) + [ignored] * bool(self._ignored))
