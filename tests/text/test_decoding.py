"""Bytes to text, whole or as a stream."""

import random

import pytest

from bot.text.cleaning import as_utf8, decode


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_text_is_the_same_however_it_was_saved_and_wherever_its_stream_is_cut(mark, encoding):
    rng = random.Random(1)
    for _ in range(200):
        text = "".join(rng.choices("a\né—🔴", k=rng.randrange(6)))
        raw = (mark + text).encode(encoding)
        cuts = sorted(rng.choices(range(len(raw) + 1), k=4))
        chunks = [raw[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert decode(raw) == "".join(chunk.decode() for chunk in as_utf8(chunks)) == text


def test_invalid_bytes_are_replaced():
    assert decode(b"a\xffb\xc3") == b"".join(as_utf8([b"a\xff", b"b\xc3"])).decode() == "a\ufffdb\ufffd"
