import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.digest.parsers.request import DigestRequest, parse_digest_request
from bot.model.errors import BadRequest


@given(st.permutations(["4:05pm", "new_york", "MON-wed,fri", "quiet", 'component="Networking / router"']))
def test_a_subscriptions_options_come_in_any_order(options):
    assert parse_digest_request(f"Subscribe  5.0 {' '.join(options)}") == DigestRequest(
        "subscribe",
        "5.0",
        "",
        "16:05",
        "America/New_York",
        ("mon", "tue", "wed", "fri"),
        True,
        components=("Networking / router",),
    )


@given(
    st.sampled_from(
        [
            "component=Etcd,Networking / router",
            "components: Etcd, Networking / router",
            'component="Etcd, Networking / router"',
            "component='Etcd', 'Networking / router'",
            'component=Etcd,"Networking / router"',
            "component=Etcd component=Networking / router",
        ]
    ).flatmap(lambda components: st.permutations([components, "weekly", "Friday", "8am"]))
)
def test_components_are_read_however_they_are_listed(options):
    request = parse_digest_request(f"subscribe 5.0 {' '.join(options)}")
    assert request.components == ("Etcd", "Networking / router")
    assert (request.weekly, request.days, request.time) == (True, ("fri",), "08:00")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("subscribe 5.0 weekly mon,tue", "has one day"),
        ("subscribe 5.0 job=periodic-a", "either a view or some jobs"),
        ("subscribe job=", "Prow job names"),
        ("subscribe job=../secret", "Prow job names"),
        ("subscribe 5.0 component=,", "Give a name"),
        ("subscribe 5.0 " + "component=a " * 200, "at most 2,000 characters"),
    ],
)
def test_what_cannot_be_meant_is_refused(text, said):
    with pytest.raises(BadRequest, match=said):
        parse_digest_request(text)
