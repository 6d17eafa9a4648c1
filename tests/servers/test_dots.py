from hypothesis import given
from hypothesis import strategies as st

from spamd.servers.proxy.dots import find_end_mark, stuffed, unstuffed

PIECES = [b".", b"\r", b"\n", b"\r\n", b"\r\n.", b"a", b"\0"]


@given(st.lists(st.sampled_from(PIECES)).map(b"".join))
def test_they_agree_with_the_methods_of_bytes(text):
    assert find_end_mark(text) == text.find(b"\r\n.\r\n")
    assert stuffed(text) == text.replace(b"\n.", b"\n..")
    assert unstuffed(text) == text.replace(b"\r\n.", b"\r\n")
