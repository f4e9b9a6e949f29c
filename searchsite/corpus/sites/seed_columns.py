"""The columns of a seed list that stand beside the seeds. One whose title names a site's option sets that option."""

import re
from typing import Any

from searchsite.corpus.sites.options import PARSERS
from searchsite.corpus.sites.source_types import OPTIONS
from searchsite.errors import InputError
from searchsite.text.inputs.access_names import means_access
from searchsite.text.inputs.lists import seed_column
from searchsite.text.inputs.tables import LineError

COLUMNS = PARSERS.keys() - OPTIONS  # in a list of web sites, "link" and "branch" mean something else
MARKS_A_SITE_AS_CLOSED = ("private", "restricted", "confidential", "internal")
HOW_TO_RESTRICT = 'only one column, with the title "visible", says who may see a site'


class SeedColumns:
    def __init__(self, text: str, name: str) -> None:
        self._name, column = name, seed_column(text, name)
        self._rows = {row.line: row for row in column.rows} if column else {}
        titles = {n: cell.strip() for n, cell in enumerate(column.titles.cells) if n != column.number} if column else {}
        self._options: dict[str, int] = {}
        self._ignored = []
        for number, title in titles.items():
            if (option := re.sub(r"[ -]", "_", title.lower())) in COLUMNS and option not in self._options:
                self._options[option] = number
            elif column and means_access(title):
                fault = (
                    f'the column "{title}" would be ignored: {HOW_TO_RESTRICT}. Give it that title, or a neutral one'
                )
                raise LineError(name, column.titles.line, fault)
            elif title or any(row.cell(number) for row in self._rows.values()):
                self._ignored.append(f'"{title}"' if title else f"number {number + 1}, which has no title")

    def _check_ignored_cells(self, line: int) -> None:
        row = self._rows.get(line)
        if row and not ("visible" in self._options and row.cell(self._options["visible"])):
            for cell in (row.cell(number) for number in range(len(row.cells)) if number not in self._options.values()):
                if cell.lower() in MARKS_A_SITE_AS_CLOSED:
                    raise LineError(self._name, line, f'"{cell}" would be ignored: {HOW_TO_RESTRICT}')

    def options_on(self, line: int) -> tuple[tuple[str, Any], ...]:
        """An empty cell sets nothing."""
        self._check_ignored_cells(line)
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
