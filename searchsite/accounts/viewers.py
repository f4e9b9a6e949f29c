from django.contrib.auth.models import AnonymousUser, User

from searchsite.accounts.identities import groups_of
from searchsite.corpus.viewers import OPERATOR, STRANGER, Viewer


def viewer_for(user: User | AnonymousUser) -> Viewer:
    """A superuser sees everything. Being staff gives no more than the user's groups do."""
    if not user.is_active:
        return STRANGER
    if user.is_superuser:
        return OPERATOR
    groups = getattr(user, "current_groups", None)  # this very request's header
    name = user.reader_name.name if hasattr(user, "reader_name") else user.get_username()
    return Viewer(signed_in=True, groups=groups_of(user) if groups is None else groups, name=name)
