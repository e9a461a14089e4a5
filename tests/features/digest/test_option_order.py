from hypothesis import given
from hypothesis import strategies as st

from bot.features.digest.parsers.request import DigestRequest, parse_digest_request


@given(st.permutations(["4:05pm", "new_york", "MON-wed,fri", "quiet", 'component="Networking / router"']))
def test_a_subscriptions_options_come_in_any_order(options):
    assert parse_digest_request(f"Subscribe  5.0 {' '.join(options)}") == DigestRequest(
        "subscribe", "5.0", "Networking / router", "16:05", "America/New_York", ("mon", "tue", "wed", "fri"), True
    )
