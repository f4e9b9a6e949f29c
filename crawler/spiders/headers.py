from scrapy.http import Response


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def headers(response: Response, name: str) -> list[str]:
    return [value.decode("latin-1") for value in response.headers.getlist(name)]
