"""People who use the site through Django's test client, and what they read on its pages."""

import re

from django.contrib.auth.models import Permission, User
from django.urls import URLResolver, get_resolver
from selectolax.lexbor import LexborHTMLParser

from searchsite.search.query_counts import visitor_id
from tests.support.installation import new_client

PASSWORD = "low water at noon"


def visitor(address="127.0.0.1", **options):
    return new_client(REMOTE_ADDR=address, **options)


def different_visitors(query, count):
    """Strangers that the query log tells apart. It takes one pair in 256 for the same visitor."""
    addresses = {visitor_id(query, f"192.0.2.{n}"): f"192.0.2.{n}" for n in range(64)}
    return [visitor(address) for address in list(addresses.values())[:count]]


def signed_in(name="ada", *permissions, **flags):
    client = visitor()
    client.user = User.objects.create_user(name, **flags)
    client.user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client.force_login(client.user)
    return client


def operator():
    return signed_in("operator", is_staff=True, is_superuser=True)


def opened(client, address):
    """The hidden field with which the admin tells that a form is current."""
    return {"opened_as": elements(client.get(address), "[name=opened_as]")[0].attributes["value"]}


def edit(client, address, fields):
    return client.post(address, fields | opened(client, address), follow=True)


def confirming(client, address, fields):
    """Sends a form, and again with the confirmation that it then asks for."""
    [asked] = elements(client.post(address, fields), "[name=confirmed]")
    return client.post(address, fields | {"confirmed": asked.attributes["value"]}, follow=True)


def body_of(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode()


def elements(response, selector):
    return LexborHTMLParser(response.text).css(selector)


def texts(response, selector):
    return [" ".join(element.text().split()) for element in elements(response, selector)]


def links(response, selector):
    return [element.attributes["href"] for element in elements(response, selector)]


def main_text(response):
    return texts(response, "main")[0]


def routes(filling="1"):
    """An address for each of the URL patterns, so that a route added later is tested too."""

    def walk(patterns, prefix):
        for each in patterns:
            route = prefix + re.sub(r"\(\?P<app_label>.*?\)", "corpus", str(each.pattern)).strip("^$")
            if isinstance(each, URLResolver):
                yield from walk(each.url_patterns, route)
            else:
                yield re.sub(r"\(\?P<\w+>.*?\)|<[\w:]+>", lambda _: filling, route)

    return sorted(set(walk(get_resolver().url_patterns, "/")))
