"""Who is asking."""

from dataclasses import dataclass

from searchsite.corpus.states import PUBLIC, USERS
from searchsite.text.inputs.groups import groups_in, is_in_any


@dataclass(frozen=True)
class Viewer:
    signed_in: bool = False
    groups: frozenset[str] = frozenset()
    sees_all: bool = False
    name: str = ""

    def may_see(self, visible: str) -> bool:
        """`visible` is a site's option of that name."""
        if self.sees_all or visible == PUBLIC:
            return True
        if visible == USERS:
            return self.signed_in
        return is_in_any(groups_in(visible), self.groups)


STRANGER, OPERATOR = Viewer(), Viewer(signed_in=True, sees_all=True)
