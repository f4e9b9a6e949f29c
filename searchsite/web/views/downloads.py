from collections.abc import Iterator

from django.http import StreamingHttpResponse


def download(text: Iterator[str], content_type: str, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return StreamingHttpResponse(text, content_type=f"{content_type}; charset=utf-8", headers=headers)
