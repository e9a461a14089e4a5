"""Runs an analysis once for everyone who is asking the same question, and waits for its answer."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext

from dbos import DBOS

from bot.engine.analyst import cut_short, release
from bot.engine.inbox import FAIR_ANALYSES, Work, short_hash
from bot.engine.question import ANYTHING, Question, identity
from bot.engine.runtime import runtime
from bot.engine.verdicts import question_of
from bot.engine.workflows import workflow
from bot.store.answers import LONGEST_ANALYSIS_SECONDS, POLL_SECONDS, Answer

log = logging.getLogger(__name__)

ANALYSIS = Work("analysis", FAIR_ANALYSES)
MOST_ATTEMPTS = 5
GLANCE_SECONDS = 1
MEANWHILE_SECONDS = 2
# The partition of analyses that no Slack user asked for.
NOBODY = "-"

GAVE_UP = f"The analysis was cut off by {MOST_ATTEMPTS} crashes, so it was given up. Tell the bot's operator"
TOO_SLOW = "The analysis is taking far too long, so the bot has stopped waiting for it. Ask again later."

# Analyses that were running at two crashes take turns, so that the one at fault does not use up the others' attempts.
_suspects = threading.Lock()


def start(question: Question, request_id: str, shared: bool = True) -> str:
    """Starts an analysis, or joins one, and returns the id of its answer. Call it inside a step."""
    key = short_hash(release(), identity(question)) if shared else request_id
    answer_id = runtime().answers.claim(key, f"{request_id}-analysis")
    runtime().inbox.submit(ANALYSIS, answer_id, question, partition=DBOS.authenticated_user or NOBODY)
    return answer_id


def wait(answer_id: str, final: bool, meanwhile: Callable[[Answer], None] | None = None) -> Answer:
    """Waits for the final answer, or else for the first report. Call it inside a step.

    `meanwhile` is given the latest stage every few seconds.
    """
    answers, deadline = runtime().answers, time.monotonic() + LONGEST_ANALYSIS_SECONDS
    look_at = time.monotonic() + MEANWHILE_SECONDS
    if (found := answers.read(answer_id)).final:
        return found
    glance_at = math.inf if final else time.monotonic() + GLANCE_SECONDS
    while not answers.is_ready(answer_id, final):
        if time.monotonic() > glance_at:
            glance_at = math.inf
            _glance(answer_id)
        if meanwhile and time.monotonic() > look_at:
            look_at = time.monotonic() + MEANWHILE_SECONDS
            meanwhile(answers.read(answer_id))
        if time.monotonic() > deadline:
            return cut_short(answers.read(answer_id).report, TOO_SLOW)
        time.sleep(POLL_SECONDS * 0.6)
    return answers.read(answer_id)


def _glance(answer_id: str) -> None:
    """Answers pasted text from the text alone, without waiting for a slot or for a slow service."""
    question = question_of(answer_id)
    if question and question.kind == ANYTHING and len(question.text.split()) > 1:
        runtime().analyst.glance(answer_id, question)


def _waited(answer_id: str) -> float:
    """Seconds since the analysis was asked for."""
    found = runtime().inbox.client.list_workflows(workflow_ids=[answer_id], load_input=False, load_output=False)
    return time.time() - found[0].created_at / 1000 if found and found[0].created_at else 0


@workflow(ANALYSIS, only_step="analyze")
def _analyze(answer_id: str, question: Question) -> None:
    """Downloads, parses and reduces in one step, since another worker may run the next."""
    answers = runtime().answers
    while not (earlier := answers.read(answer_id)).final:
        with _suspects if answers.attempts(answer_id) >= 2 else nullcontext():
            if (attempt := answers.attempts(answer_id, add=1)) > 1:
                log.warning("The analysis was cut off by a crash or a restart; this is attempt %d", attempt)
            if attempt > MOST_ATTEMPTS:
                runtime().own_analyst.conclude(
                    answer_id, cut_short(earlier.report, f"{GAVE_UP} (request {answer_id}).")
                )
            else:
                runtime().analyst.analyze(answer_id, question, _waited(answer_id))
