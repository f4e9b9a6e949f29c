from tests.web.visitors import visitor


def post(message, client=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return (client or visitor()).post("/mcp", message, "application/json", headers=headers)


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def call(tool, client=None, **arguments):
    return post(request("tools/call", name=tool, arguments=arguments), client).json()["result"]


def text_of(result):
    return result["content"][0]["text"]


def links_of(result):
    return [each["link"] for each in result["structuredContent"]["results"]]
