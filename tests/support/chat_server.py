"""A stand-in for a language model's server, on a `WebSite`."""

import json

from tests.support.web_server import Answer

ROUTE = "/v1/chat/completions"


def event(text=None, end=None):
    return f"data: {json.dumps({'choices': [{'delta': {'content': text}, 'finish_reason': end}]})}\n\n"


def saying(*chunks, end="stop"):
    return Answer("".join([*map(event, chunks), event(end=end), "data: [DONE]\n\n"]), type="text/event-stream")


def slowly(parts):
    """`parts` is called for each request, and yields events when it sees fit."""

    def answer(asked):
        def chunks():
            yield b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
            yield from (b"%x\r\n%s\r\n" % (len(part), part) for part in map(str.encode, parts()))
            yield b"0\r\n\r\n"

        return Answer(chunks(), verbatim=True)

    return answer


def use_model(orbweave, site, answer, **settings):
    site.answers[ROUTE] = answer
    return orbweave.set(llm=site.url("/v1"), llm_model="stand-in", **settings)
