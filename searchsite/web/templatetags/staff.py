"""Links to the dashboard, for those whom it would let in."""

from django import template
from django.contrib.auth.models import AnonymousUser, User
from django.urls import reverse

from searchsite.web.dashboard import staff

register = template.Library()

OTHER_TABS = {"searches": "search.view_querycount", "takedowns": "corpus.view_takedown"}

register.filter(staff.may_view_sites)


@register.filter
def dashboard_url(user: User | AnonymousUser) -> str:
    """Of the first tab that the user may open. Empty if there is none."""
    if not (user and user.is_staff):
        return ""
    if staff.may_view_sites(user):
        return reverse("dashboard")
    tab = next((name for name, permission in OTHER_TABS.items() if user.has_perm(permission)), None)
    return reverse(tab or "admin:index") if user.get_all_permissions() else ""
