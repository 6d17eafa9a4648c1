import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.features.origin import networks_of, origin_of


@pytest.mark.parametrize(
    ("header", "name"),
    [
        (b"from:Ana <Ana@Example.org>", b"from:ana@example.org"),
        (b'from:"bo@example.net" <ana@example.org>', b"from:ana@example.org"),
        (b"from:ana@example.org (Ana)", b"from:ana@example.org"),
        (b"from:ana@example.org\nlist-id:Tea <tea.example.org>", b"list-id:tea.example.org"),
        (b"mailing-list:list tea@example.org; contact x", b"mailing-list:tea@example.org"),
        (b"subject:from:ana@example.org", None),
        (b"from:", None),
    ],
)
def test_a_list_comes_before_its_poster(header, name):
    origin = origin_of(header)
    assert (origin and origin.name) == name


def test_the_network_is_the_first_public_one_that_a_server_recorded():
    header = (
        b"received:from inner ([10.0.0.5]) by store\n"
        b"received:from [198.51.100.1] (mx.example.net [192.0.2.7]) by inner\n"
        b"received:from a ([IPv6:2001:db8::1]) by mx.example.net"
    )
    assert list(networks_of(header)) == [bytes([192, 0]), bytes.fromhex("20010db8")]


@given(st.sampled_from([b"from:", b"list-id:", b"received:from "]), st.binary())
def test_any_field_can_be_read(name, value):
    origin = origin_of(name + value)
    assert origin is None or (name + value)[slice(*origin.span)].startswith(name)
    assert all(len(network) in (2, 4) for network in networks_of(name + value))
