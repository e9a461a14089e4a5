import pytest

from bot.render import jira
from bot.render.outline import Span, line

URL = "https://example.com/a"


@pytest.mark.parametrize(
    ("label", "markup"),
    [
        ("the run", f"[the run|{URL}] next"),
        ("[sig-node] pods", f"\\[sig-node\\] pods ([link|{URL}]) next"),
        ("a|b", f"a\\|b ([link|{URL}]) next"),
    ],
)
def test_brackets_and_bars_stay_out_of_a_links_label(label, markup):
    assert jira.comment([[line(Span(label, url=URL), " next")]]) == markup
