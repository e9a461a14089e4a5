import time

import pytest

from handlers.demo import sample_runs
from handlers.demo.standins.slack_requests import CHANNEL
from tests.features.known.samples import ERROR
from tests.running_bot import *


@pytest.fixture
def failed_run(gcs):
    """Makes a run of a PR in which a script stopped with the error, and gives its link."""

    def put(pull, error=ERROR, hours_ago=3):
        started = time.time() - hours_ago * 3600 + pull
        step = f"{sample_runs.TARGET}-deploy"
        log = (
            f"INFO[{sample_runs.stamp(started)}] Running step {step}.\n"
            f"INFO[{sample_runs.stamp(started)}] Step {step} failed after 1m0s.\n"
            f"ERRO[{sample_runs.stamp(started)}] Some steps failed:\nERRO[{sample_runs.stamp(started)}]\n"
            f'  * could not run steps: step {sample_runs.TARGET} failed: "{sample_runs.TARGET}" test steps failed: '
            f'"{sample_runs.TARGET}" pod "{step}" failed\n'
        )
        files = {"build-log.txt": log, f"artifacts/{sample_runs.TARGET}/deploy/build-log.txt": error}
        return sample_runs.put_run(gcs, pull, started, files)

    return put


@pytest.fixture
def verdict(bot, slack):
    """Asks in Slack, and gives the message that the channel sees."""

    def ask(text, channel=CHANNEL):
        assert bot.ask(text, channel=channel) is None
        return slack.posted(channel)[-1]

    return ask
