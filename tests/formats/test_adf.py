import json

from hypothesis import given
from hypothesis import strategies as st

from bot.formats.adf import plain_text


@given(st.recursive(st.none() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(
    st.sampled_from(["type", "content", "attrs", "marks", "text", "href"]),
    inner | st.sampled_from(["text", "panel", "codeBlock", "inlineCard"]),
)))  # fmt: skip
def test_any_json_flattens_to_text(document):
    assert isinstance(plain_text(json.loads(json.dumps(document))), str)


def test_adf_keeps_the_addresses_of_links():
    marked = {"type": "text", "text": "report", "marks": [{"type": "link", "attrs": {"href": "https://a/1"}}]}
    card = {"type": "inlineCard", "attrs": {"url": "https://b/2"}}

    assert plain_text({"type": "paragraph", "content": [marked, card]}) == "[report|https://a/1] https://b/2"
