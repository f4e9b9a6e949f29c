from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from searchsite.corpus.access.visibility import access_of
from searchsite.operations.metrics import exposition
from searchsite.web.refusals import unauthorized
from searchsite.web.viewers import viewer_of


@never_cache
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return unauthorized("Send a staff member's reading token: Authorization: Bearer TOKEN.")
    if not request.user.is_staff:
        return JsonResponse({"detail": "The metrics are for staff."}, status=403)
    return HttpResponse(exposition(access_of(viewer_of(request))), content_type=CONTENT_TYPE_PLAIN_0_0_4)
