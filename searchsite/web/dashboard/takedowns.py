from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from searchsite.corpus.models import Takedown
from searchsite.errors import InputError
from searchsite.operations import takedowns
from searchsite.web.dashboard.confirmation import CONFIRMED, require_confirmation
from searchsite.web.dashboard.staff import require_permission, staff_only
from searchsite.web.viewers import viewer_of


class TakedownForm(forms.Form):
    url = forms.CharField(label="A URL, which may end in *", required=False)
    phrase = forms.CharField(label="Or a phrase", required=False)
    reason = forms.CharField()
    confirmed = forms.CharField(required=False, widget=forms.HiddenInput)


@staff_only
def page(request: HttpRequest) -> HttpResponse:
    require_permission(request, "corpus.add_takedown" if request.method == "POST" else "corpus.view_takedown")
    form = TakedownForm(request.POST or None, initial={"url": request.GET.get("url")})
    if form.is_valid():
        asked, viewer = {name: form.cleaned_data[name] for name in ("url", "phrase", "reason")}, viewer_of(request)
        too_broad = f"“{asked['url'] or asked['phrase']}” covers more than half of all pages."
        try:
            made = takedowns.add(
                **asked,
                made_by=request.user.get_username(),
                viewer=viewer,
                confirmed=form.data.get(CONFIRMED) == too_broad,
            )
            messages.success(request, str(made))
            return redirect("takedowns")
        except takedowns.TooBroadError:
            require_confirmation(form, [too_broad])
        except InputError as error:
            form.add_error(None, str(error))
    context = {"form": form, "takedowns": takedowns.visible(viewer_of(request))}
    return render(request, "dashboard/takedowns.html", context, status=400 if form.errors else 200)


@staff_only
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    require_permission(request, "corpus.delete_takedown")
    takedown = get_object_or_404(Takedown, pk=pk, id__in=[each.id for each in takedowns.visible(viewer_of(request))])
    takedowns.remove(takedown)
    messages.success(request, f"{takedown} is no longer kept out.")
    return redirect("takedowns")
