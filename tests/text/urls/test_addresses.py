import pytest

from searchsite.text.urls.addresses import may_connect, parse_address

NOT_PUBLIC = """
    10.0.0.1 172.16.0.1 192.168.1.1 127.0.0.2 0.0.0.0 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::
""".split()


@pytest.mark.parametrize("text", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_unless_it_is_the_seeds_own(text):
    address = parse_address(text)
    assert not may_connect(address, [parse_address("127.0.0.1")], ())
    assert may_connect(address, [address], ())


@pytest.mark.parametrize("text", ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_a_public_address_is_allowed(text):
    assert may_connect(parse_address(text), (), ())


def test_an_allowed_network_allows_its_own_addresses_alone():
    verdicts = [may_connect(parse_address(text), (), ["10.1.0.0/16"]) for text in ("10.1.2.3", "10.2.0.1", "fd00::1")]
    assert verdicts == [True, False, False]
