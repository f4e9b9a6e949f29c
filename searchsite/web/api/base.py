"""The API's object, and how it refuses."""

from functools import cache
from typing import Any

import orjson
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.renderers import JSONRenderer

from searchsite import VERSION
from searchsite.crawls import lookups
from searchsite.errors import InputError, OrbweaveError
from searchsite.search.results.stored_pages import NotStoredError, WithheldError
from searchsite.sources.owners.site_import import ForeignSiteError
from searchsite.sources.pushed import UnsupportedError
from searchsite.web import refusals

REFUSAL = {"properties": {"detail": {"type": "string", "description": "The cause, and what to do about it."}}}
REFUSED = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}


class Api(NinjaAPI):
    def get_openapi_schema(self, **_: Any) -> OpenAPISchema:
        return self._document_under(self.get_root_path({}))

    @cache  # noqa: B019 (there is one Api, for as long as the process runs)
    def _document_under(self, path_prefix: str) -> OpenAPISchema:
        """Any operation may refuse. A generated client would drop the reason if the document did not say so."""
        document = super().get_openapi_schema(path_prefix=path_prefix)
        document["components"]["schemas"]["Refusal"] = REFUSAL | {"type": "object", "required": ["detail"]}
        for methods in document["paths"].values():
            for operation in methods.values():
                operation["responses"]["default"] = {"description": "A refusal", "content": REFUSED}
        paths = sorted(document["paths"], key=lambda path: (not path.endswith("/search"), path))
        document["paths"] = {path: document["paths"][path] for path in paths}
        return document

    def get_openapi_operation_id(self, operation: Operation) -> str:
        """A generated client names its functions by these."""
        return operation.view_func.__name__


class Renderer(JSONRenderer):
    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> Any:
        """orjson takes a tenth of the time. Dates keep Django's form."""
        try:
            return orjson.dumps(data, self.encoder_class().default, orjson.OPT_PASSTHROUGH_DATETIME)
        except orjson.JSONEncodeError:  # such as half a surrogate pair, quoted from the request
            return super().render(request, data, response_status=response_status)


# /api/docs is a page of our own.
api = Api(title="Orbweave", version=VERSION, docs_url=None, urls_namespace="api", renderer=Renderer())


@api.exception_handler(OrbweaveError)
def refuse(request: HttpRequest, error: Any) -> HttpResponse:
    statuses = {
        ForeignSiteError: 403,
        UnsupportedError: 415,
        WithheldError: 403,
        NotStoredError: 404,
        InputError: 400,
        lookups.BusyError: 429,
    }
    status = next((status for kind, status in statuses.items() if isinstance(error, kind)), 503)
    response = api.create_response(request, {"detail": str(error)}, status=status)
    if status in (429, 503):
        response["Retry-After"] = "60" if status == 429 else "10"
    return response


@api.exception_handler(ValidationError)
def refuse_parameters(request: HttpRequest, error: Any) -> HttpResponse:
    """In one sentence, like every other refusal."""
    return refuse(request, InputError("; ".join(f"{_field_at(*each['loc'])}: {each['msg']}" for each in error.errors)))


def _field_at(part: str, *path: str | int) -> str:
    """A path in a body starts with the name of the view's argument, which a caller never sees."""
    return ".".join(map(str, path[1:] if part == "body" else path)) or part


api.add_exception_handler(AuthenticationError, refusals.wrong_push_token)
api.add_exception_handler(OperationalError, lambda request, _: refusals.unavailable(request))
