import pytest

from crawler.download.client import proxy_for
from searchsite.text.urls import parts_of


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("", "wiki.corp.test", False),
        ("", "localhost:8000", True),
        ("", "127.0.0.9", True),
        ("", "[::1]:8000", True),
        ("", "127.corp.test", False),
        ("a.test, *", "wiki.corp.test", True),
        ("*.corp.test", "wiki.corp.test:8080", True),
        ("*.corp.test", "notcorp.test", False),
        ("a.test .CORP.test", "wiki.corp.test", True),
        ("corp.test:8080", "corp.test:8080", True),
        ("corp.test:8080", "corp.test:9090", False),
        ("a.test,10.0.0.0/8", "10.1.2.3:8080", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("10.0.0.0/8", "[fd00::1]", False),
        ("fd00::/8", "[fd00::1]", True),
        ("10.1.2.3:8080", "10.1.2.3:8080", True),
        ("10.0.0.0/99", "10.1.2.3", False),
    ],
)
def test_no_proxy_takes_names_wildcards_ports_and_networks(no_proxy, host, is_direct):
    proxy = proxy_for(parts_of(f"http://{host}/"), {"http": "proxy.test:3128", "no": no_proxy})
    assert proxy == ("" if is_direct else "http://proxy.test:3128")
