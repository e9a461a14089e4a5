"""The markup around pasted text goes, and the text stays."""

import random
import textwrap

import pytest

from bot.text.markup import unescaped, without_markup

LOG = "rpc failed: {Code:14 Message:down}\n    at ~~~^^^ `go vet` in {{.Name}}\nno ``` here\na > b"
WRAPPERS = [
    lambda text: f"```text\n{text}\n```",
    lambda text: f"```{text}```",
    lambda text: f"~~~\n{text}\n~~~",
    lambda text: f"{{code:java}}{text}{{code}}",
    lambda text: f"{{NOFORMAT}}\n{text}\n{{NOFORMAT}}",
    lambda text: f"{{panel:bgColor=#eee}}\n{text}\n{{panel}}",
    lambda text: textwrap.indent(text, "> "),
    lambda text: textwrap.indent(text, "  > "),
]


def lines(text):
    return [line for line in text.split("\n") if line.strip()]


def test_any_layers_of_wrapping_are_removed():
    rng = random.Random(1)
    for _ in range(300):
        text = LOG
        for wrap in rng.choices(WRAPPERS, k=rng.randrange(4)):
            text = wrap(text)
        assert lines(without_markup(text)) == lines(LOG), text


def test_a_monospaced_line_keeps_its_indentation():
    assert without_markup("{{a: 1}}\n  `b: 2`\nsee `c`") == "a: 1\n  b: 2\nsee `c`"


def test_a_reply_inside_a_quoted_paste_keeps_its_own_mark():
    assert without_markup("> > /lgtm\n> Why?\n> /hold", quoted_share=0.5) == "> /lgtm\nWhy?\n/hold"


@pytest.mark.parametrize(
    ("text", "plain"),
    [(r"\[sig-a\] b\_c", "[sig-a] b_c"), ("&#34;a&#34;&nbsp;&amp;lt;", '"a" &lt;'), (r"a\\[b] \n ?x=1&region=2", None)],
)
def test_escapes_are_undone_once(text, plain):
    assert unescaped(text) == (plain or text)
