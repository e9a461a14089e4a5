from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.watch.parsers import parse_unwatch, parse_watch
from bot.features.watch.records import Watched
from bot.model.errors import BadRequest

JOB = "periodic-ci-openshift-release-main-nightly-5.0-e2e-aws"
SPELLINGS = {
    "https://github.com/OpenShift/origin/pull/12/files": Watched("pull", "openshift/origin#12"),
    "`openshift/origin#12`.": Watched("pull", "openshift/origin#12"),
    f" {JOB}\n": Watched("job", JOB),
    f"https://prow.ci.openshift.org/job-history/gs/a-bucket/logs/{JOB}": Watched("job", JOB, "a-bucket"),
    "5.0.0-0.nightly-2026-05-30-072431": Watched("stream", "5.0.0-0.nightly"),
    "Here!": Watched("here"),
}


@pytest.mark.parametrize("text", SPELLINGS)
def test_starting_and_stopping_read_a_name_alike(text):
    assert parse_watch(text).watched == parse_unwatch(text).watched == SPELLINGS[text]


@given(st.lists(st.sampled_from([*SPELLINGS, "stop", "list", "#", "/", "-"]) | st.text(max_size=9)).map("".join))
def test_any_text_is_refused_or_names_one_thing(text):
    with suppress(BadRequest):
        watched = parse_watch(text).watched
        assert watched is None or parse_watch(watched.name or "here").watched.name == watched.name
