from django.http import HttpRequest

from searchsite.accounts.viewers import viewer_for
from searchsite.corpus.viewers import Viewer


def viewer_of(request: HttpRequest) -> Viewer:
    return viewer_for(request.user)
