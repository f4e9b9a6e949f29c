"""Written answers on the site: who may have one, and the page into which it streams."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.db import DatabaseError
from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils.html import escape, format_html
from django.views.decorators.http import require_POST

from searchsite.accounts import limits
from searchsite.config import config
from searchsite.errors import OrbweaveError
from searchsite.search.written_answers.chat_server import ModelError
from searchsite.search.written_answers.writing import Piece, WrittenAnswer
from searchsite.web.viewers import viewer_of
from searchsite.web.views.languages import languages_of
from searchsite.web.views.parameters import parameter

logger = logging.getLogger(__name__)

MOST_AT_ONCE = 3  # each holds one of the process's threads
PLACE_OF_THE_ANSWER = "<!-- the answer -->"
UNBUFFERED = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}

_running = threading.BoundedSemaphore(MOST_AT_ONCE)


class TooManyAnswersError(OrbweaveError):
    pass


@contextmanager
def answer_within_limits(request: HttpRequest, question: str) -> Iterator[WrittenAnswer]:
    if not _running.acquire(blocking=False):
        raise OrbweaveError("The language model is busy with other questions. Try again in a moment.")
    try:
        if not limits.WRITTEN_ANSWERS.allows(limits.visitor_of(request)):
            raise TooManyAnswersError("You have asked for many written answers. Try again in a few minutes.")
        yield WrittenAnswer(question, viewer_of(request), languages_of(request))
    except ModelError as error:
        logger.warning("%s", error)
        raise
    finally:
        _running.release()


@require_POST
def page(request: HttpRequest) -> StreamingHttpResponse:
    """A whole page, which a browser shows as it arrives. The results page's script copies the answer from it."""
    if not config().llm:
        raise Http404
    question = parameter(request, "q")
    frame = render_to_string("web/search/written_answer.html", {"query": question}, request)
    top, bottom = frame.split(PLACE_OF_THE_ANSWER)

    def parts() -> Iterator[str]:
        yield f'{top}<p class="written-text" dir="auto">'
        answer, problem = None, ""
        try:
            with answer_within_limits(request, question) as answer, closing(answer.write()) as pieces:
                for piece in pieces:
                    yield _as_html(piece, answer)
        except OrbweaveError as error:
            problem = str(error)
        except DatabaseError:
            problem = "The database is busy or away. Try again."
        ending = render_to_string("web/search/_written_ending.html", {"written": answer, "problem": problem})
        yield f"</p>{ending}{bottom}"

    return StreamingHttpResponse(parts(), headers=UNBUFFERED)


def _as_html(piece: Piece, answer: WrittenAnswer) -> str:
    if isinstance(piece, str):
        return escape(piece)
    source = answer.sources[piece - 1]
    return format_html('<a class="citation" href="{}" title="{}">[{}]</a>', source.link, source.title, piece)
