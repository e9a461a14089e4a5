from hypothesis import example, given
from hypothesis import strategies as st

from bot.cluster.analysis.spans import length, merged

SPANS = st.lists(st.builds(lambda start, seconds: (start, start + seconds), st.integers(0, 60), st.integers(1, 30)))


def seconds_of(spans):
    return {second for start, end in spans for second in range(start, end)}


@given(SPANS)
@example([(0, 100), (10, 20)])
def test_merged_spans_cover_the_same_seconds_once_each(spans):
    joined = merged(spans)

    assert seconds_of(joined) == seconds_of(spans)
    assert length(joined) == len(seconds_of(spans))
