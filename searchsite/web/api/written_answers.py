"""The API's written answers."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query
from ninja.errors import HttpError
from pydantic import BaseModel

from searchsite.accounts import limits
from searchsite.config import config
from searchsite.errors import InputError
from searchsite.search.written_answers.chat_server import ModelError
from searchsite.web.api.base import api
from searchsite.web.api.searching import Result
from searchsite.web.middleware.bearer_tokens import has_token
from searchsite.web.views.parameters import is_from_another_site, parameter
from searchsite.web.written_answers import TooManyAnswersError, answer_within_limits


class WrittenAnswer(BaseModel):
    text: str = Field(description="Plain text by a language model. [1] in it cites the first of the sources.")
    sources: list[Result] = Field(description="The results that it cites. None, if the pages do not have the answer.")


@api.get("/answer", response=WrittenAnswer, operation_id="answer")
def written_answer(
    request: HttpRequest, response: HttpResponse, q: Annotated[str, Query(description="A question.")] = ""
) -> dict[str, Any]:
    """Have a language model answer from the best passages. 404 unless whoever runs Orbweave has named one."""
    if not config().llm:
        raise HttpError(404, "There are no written answers, since ORBWEAVE_LLM is not set.")
    if _may_be_from_another_site(request):
        raise HttpError(403, "Other sites may not ask for this. A program that poses as a browser needs a token.")
    if not (question := parameter(request, "q")):
        raise InputError("q must be a question.")
    with answer_within_limits(request, question) as answer:
        list(answer.write())
    response["Cache-Control"] = "no-store"
    return {"text": answer.text, "sources": answer.sources}


def _may_be_from_another_site(request: HttpRequest) -> bool:
    """An answer costs the operator money, so doubt is enough. Over plain http, a page can have a browser fetch an
    image with no sign of who asked. But it cannot change the browser's name, nor add a token."""
    headers = request.headers
    is_unsigned = not has_token(request) and not any(map(headers.get, ("Sec-Fetch-Site", "Origin", "Referer")))
    is_a_browser = headers.get("User-Agent", "").startswith("Mozilla/")
    return is_from_another_site(request) or "Sec-Purpose" in headers or (is_a_browser and is_unsigned)


@api.exception_handler(ModelError)
def _model_failed(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=502)


@api.exception_handler(TooManyAnswersError)
def _too_many(request: HttpRequest, error: Any) -> HttpResponse:
    response = api.create_response(request, {"detail": str(error)}, status=429)
    response["Retry-After"] = str(limits.WRITTEN_ANSWERS.seconds)
    return response
