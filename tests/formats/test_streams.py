import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.formats.streams import content, last_bytes
from bot.model.errors import Unreadable


@given(st.lists(st.binary(max_size=300), min_size=1, max_size=3), st.integers(1, 40), st.integers(1, 400))
def test_content_does_not_depend_on_how_it_is_packed_or_chunked(members, step, size):
    text = b"".join(members := [b"t" + member for member in members])
    for stored in (text, b"".join(map(gzip.compress, members))):
        chunks = [stored[start : start + step] for start in range(0, len(stored), step)]
        assert b"".join(content(chunks, 10_000)) == text
        assert last_bytes(content(chunks, 10_000), size) == last_bytes([text], size)
    with pytest.raises(Unreadable, match="cut short"):
        list(content([gzip.compress(text)[:-5]], 10_000))
