"""The operator's name and logo. They are tags, since error pages are rendered without context processors."""

from django import template
from django.templatetags.static import static
from django.urls import reverse

from searchsite.config import config

register = template.Library()


@register.simple_tag
def site_name() -> str:
    return config().name


@register.simple_tag
def logo_url() -> str:
    return reverse("logo") if config().logo else static("web/icon.svg")
