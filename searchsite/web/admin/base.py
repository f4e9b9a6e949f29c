from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from django.utils.safestring import mark_safe

from searchsite.corpus.access.visibility import Access, access_of
from searchsite.errors import InputError
from searchsite.search.indexing import indexer
from searchsite.search.wordlists import refill
from searchsite.web.viewers import viewer_of

MOST_COUNTED = 10_000
CHANGE_BY_THEMSELVES = ("last_login", "landing")
OUTDATED = mark_safe(
    "Nothing was saved, because this has been changed since you opened the form. "
    '<a href="">Open it again</a>, and repeat your change.'
)


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Counting every row of a large table takes longer than showing a page of it."""

    @cached_property
    def count(self) -> int:
        return int(self.object_list.order_by().values("pk")[:MOST_COUNTED].count())  # type: ignore[attr-defined]


class ViewerAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Has only the rows that the viewer may see. Lists, counts, actions, autocompletion, and each row's own pages
    all start from `get_queryset`."""

    def visible_rows(self, access: Access) -> QuerySet[Any]:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.visible_rows(access_of(viewer_of(request))).order_by(*self.get_ordering(request))

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Only the list's own filters. Django allows any column, and ?auth__startswith= would spell one out."""
        offered = {getattr(each, "parameter_name", each) for each in self.list_filter}
        return lookup.partition("__")[0] in offered and super().lookup_allowed(lookup, value, request)


class CurrentFormAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Refuses a form that was opened before the row's latest change, which saving it would undo."""

    change_form_template = "admin/current_form.html"

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if row := context["original"]:
            context["opened_as"] = request.POST.get("opened_as", "") if request.POST else _version_of(row)
        return super().render_change_form(request, context, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        class Form(super().get_form(request, obj, change=change, **kwargs)):  # type: ignore[misc]
            viewer = viewer_of(request)

            def clean(self) -> Any:
                if obj and request.POST.get("opened_as") != _version_of(obj):
                    raise forms.ValidationError(OUTDATED)
                return super().clean()

        return Form


def _version_of(row: Model) -> str:
    values = forms.model_to_dict(row, exclude=CHANGE_BY_THEMSELVES).values()
    plain = [sorted(each.pk for each in value) if isinstance(value, list) else value for value in values]
    return salted_hmac(__name__, repr(plain)).hexdigest()


class GuardedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Refuses to delete rows, one or many, if `check_deletion` raises an InputError."""

    def check_deletion(self, request: HttpRequest, chosen: list[Any]) -> None:
        raise NotImplementedError

    def get_deleted_objects(self, chosen: Any, request: HttpRequest) -> Any:
        self.check_deletion(request, list(chosen))
        return super().get_deleted_objects(chosen, request)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except InputError as error:
            return self._refusal(request, error)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().response_action(request, *args, **kwargs)
        except InputError as error:
            return self._refusal(request, error)

    def _refusal(self, request: HttpRequest, error: InputError) -> HttpResponse:
        self.message_user(request, f"Nothing was deleted. {error}", messages.ERROR)
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")


class LargeTableAdmin(ViewerAdmin):
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by: ClassVar[tuple[str, ...]] = ()


class ReadOnlyAdmin(LargeTableAdmin):
    """For rows that crawls write: a change by hand would put the index and the ranks out of step."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RefreshingAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """After a change, brings the ranks and the index in step. That waits for the commit: an index must never
    follow changes that may yet be rolled back."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _refreshed(request, super().changeform_view(request, *args, **kwargs))

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _refreshed(request, super().delete_view(request, *args, **kwargs))

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _refreshed(request, super().changelist_view(request, *args, **kwargs))


def _refreshed(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if request.method == "POST" and response.status_code == 302:
        with indexer.postponed_if_unavailable():
            refill.refill()
            indexer.catch_up()
    return response
