import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.lifecycle.ui.links import Endpoint, Links, detour

LINKS = Links({"node1": "10.0.0.1", "[fd00::1]": "fd00::1"})
PAGE = b"""<meta http-equiv="refresh" content="1; url=http://node1:19888/logs">
<a href='//NODE1:8042'>node1:8042</a> <a href="http://node10:80/">x</a>
<pre>Tracking url=http://node1:8088/proxy \xff</pre>"""
REWRITTEN = b"""<meta http-equiv="refresh" content="1; url=/.howdah/node1:19888/logs">
<a href='/.howdah/NODE1:8042'>node1:8042</a> <a href="http://node10:80/">x</a>
<pre>Tracking url=http://node1:8088/proxy \xff</pre>"""


@given(st.lists(st.integers(0, len(PAGE))))
def test_links_change_and_text_does_not_wherever_a_page_is_cut(cuts):
    edges = [0, *sorted(cuts), len(PAGE)]
    chunks = map(PAGE.__getitem__, map(slice, edges, edges[1:]))
    assert b"".join(LINKS.html(chunks)) == REWRITTEN


@pytest.mark.parametrize(
    ("url", "target"),
    [
        ("http://node1:8042", (Endpoint("node1", 8042), "/")),
        ("http://node1:80?a=//b", (Endpoint("node1", 80), "/?a=//b")),
        ("//[fd00::1]:9864/a%20b", (Endpoint("[fd00::1]", 9864), "/a%20b")),
        ("http://node1:80@other.test/", None),
        ("http://node1.other.test:80/", None),
        ("http://node1:99999/", None),
        ("hdfs://node1:9000/", None),
    ],
)
def test_only_a_members_http_address_leads_through_the_proxy(url, target):
    assert detour(LINKS.url(url)) == target
