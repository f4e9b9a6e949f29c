"""Whether two texts that are nearly the same say different things."""

import re
from collections import Counter

from searchsite.text.documents import Document
from searchsite.text.documents.boilerplate import as_extracted

# What a server adds to a page, up to the end of its sentence: "Last updated on 4 March", "Printed by Ann".
STAMP = re.compile(
    r"(?:(?:©|\bcopyright (?:©|\(c\)|\d{4})|\blast (?:updated?|modified|edited)\b|\byou are visitor|\bzuletzt geändert)"
    r"|(?:^|(?<=[.!|] ))(?:(?:this )?page (?:was )?)?(?:stand:|dernière mise à jour|última actualización"
    r"|(?:updated|printed|generated|rendered|retrieved|downloaded)(?::| (?:on|at|by|from|in)\b)))"
    r"(?:[^.\n]|\.(?! )){0,60}+(?=\.|$)"
    r"|\b\d{4}-\d\d-\d\d[t ]\d\d:\d\d:\d\d\S*|\b[\da-f]{16,}\b|\b[\d,.]{1,12} (?:views|visits)\b",
    re.MULTILINE,
)
TOKEN = re.compile(r"(?<!\w)[-−]\d+|\w+|[$€£¥%<>≤≥✓✔✗✘☐☑]")
NEGATIONS = frozenset(
    "no not t never cannot without only except nicht kein keine nie nur ohne ne pas jamais sans non nunca sin não sem"
    " niet geen inte ikke nie не".split()
)


class Wording:
    """Of a page's main text, without its stamps."""

    def __init__(self, document: Document) -> None:
        tokens = TOKEN.findall(STAMP.sub(" ", as_extracted(document).main_text().lower()))
        self._numbers, self._counts = [token for token in tokens if not token.isalpha()], Counter(tokens)

    def differs_in_a_fact(self, other: "Wording") -> bool:
        """It does if a number differs, if one has a word in place of another, or if one negates. Mere additions,
        such as a mirror's notice, contradict nothing."""
        if self._numbers != other._numbers:
            return True
        added, removed = self._counts - other._counts, other._counts - self._counts
        return bool(added and removed) or not NEGATIONS.isdisjoint(added + removed)
