from django.contrib.auth.models import AnonymousUser, User

from searchsite.corpus.viewers import OPERATOR, STRANGER, Viewer


def viewer_for(user: User | AnonymousUser) -> Viewer:
    """A superuser sees everything. Being staff gives no more than the user's groups do."""
    if not user.is_active:
        return STRANGER
    if user.is_superuser:
        return OPERATOR
    groups = getattr(user, "current_groups", None)  # from a proxy's header; a busy database may not have them yet
    if groups is None:
        groups = frozenset(user.groups.values_list("name", flat=True))
    return Viewer(signed_in=True, groups=groups, name=user.get_username())
