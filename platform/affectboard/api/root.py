"""The API as a whole: its routes, its errors and its documentation page."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from affectboard_scoring import Refusal

from . import accounts, boards, challenges, code, papers, submissions, teams, transfers
from .auth import OptionalToken, Token


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **_: Any) -> Any:
        return self._schema

    @cached_property
    def _schema(self) -> Any:
        """Making it takes half a second, and anyone may ask for it."""
        schema = super().get_openapi_schema()
        operations = [one for path in schema["paths"].values() for one in path.values()]
        for operation in operations:
            if {OptionalToken.__name__: []} in operation.get("security", []):
                operation["security"] = [{Token.__name__: []}, {}]
        schema["components"]["securitySchemes"].pop(OptionalToken.__name__)
        return schema


api = Api(title="Affectboard", version="1", auth=Token(), urls_namespace="api", docs_url=None)
for module in (submissions, code, boards, challenges, teams, papers, transfers, accounts):
    api.add_router("", module.router)


def _error(request: HttpRequest, status: int, code: str, detail: str, **more: Any) -> HttpResponse:
    return api.create_response(request, {"code": code, "detail": detail, **more}, status=status)


@api.exception_handler(Refusal)
def refused_file(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    status, code = (
        (413, "too_large") if refusal.problems[0].code == "too_large" else (422, "refused_file")
    )
    return _error(
        request,
        status,
        code,
        str(refusal),
        problems=[problem.as_dict() for problem in refusal.problems],
    )


@api.exception_handler(AuthenticationError)
def unknown_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = _error(
        request, 401, "no_token", "Send a valid token, as: Authorization: Bearer TOKEN"
    )
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(ValidationError)
def invalid_request(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return _error(
        request,
        422,
        "invalid",
        " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors),
    )


@api.exception_handler(HttpError)
def unreadable_request(request: HttpRequest, error: HttpError) -> HttpResponse:
    return _error(request, error.status_code, "bad_request", str(error))


def _pass_to_middleware(request: HttpRequest, error: Any) -> HttpResponse:
    raise error  # the middleware and Django's handlers answer in JSON under /api/


api.add_exception_handler(Http404, _pass_to_middleware)
api.add_exception_handler(Exception, _pass_to_middleware)


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    schema = api.get_openapi_schema()

    def fields(shape: dict[str, Any]) -> list[str]:
        shape = shape.get("items", shape)
        shape = (
            schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
            if "$ref" in shape
            else shape
        )
        return list(shape.get("properties", []))

    sections: dict[str, list[dict[str, Any]]] = {}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            body = operation.get("requestBody", {}).get("content", {})
            successes = [one for status, one in operation["responses"].items() if status < 300]
            reply = successes[0].get("content", {})
            route = {
                "method": method.upper(),
                "path": path.removeprefix("/api/v1"),
                "description": operation["description"],
                "public": {} in operation.get("security", [{}]),
                "query": [
                    parameter["name"]
                    for parameter in operation["parameters"]
                    if parameter["in"] == "query"
                ],
                "body": [(kind, fields(content["schema"])) for kind, content in body.items()],
                "reply": [name for content in reply.values() for name in fields(content["schema"])],
            }
            sections.setdefault(operation["tags"][0], []).append(route)
    return render(
        request, "api_docs.html", {"sections": sections.items(), "site_url": settings.SITE_URL}
    )
