import msgspec
import pytest

from bot.features.bug.analysis import BugTriage, CommentOccasion, CommentPlan, plan_comment
from bot.features.bug.tasks import Task
from bot.store.bugs import BugRecord

NEW = CommentOccasion("The console is slow")
COMMENTED = CommentOccasion("", last_gist="regression proven failing", last_state="failing")
FOLLOWED = CommentPlan("write", follow=True)


def regression(state, **facts):
    return BugTriage("regression", "proven", state, **facts)


def varied(occasion, **changes):
    return msgspec.structs.replace(occasion, **changes)


@pytest.mark.parametrize(
    ("triage", "occasion", "plan"),
    [
        (BugTriage("test", "likely"), NEW, CommentPlan("skip")),
        (BugTriage("test", "likely"), CommentOccasion("The e2e job fails"), CommentPlan("write")),
        (BugTriage("test", "unknown"), CommentOccasion("The e2e job fails"), CommentPlan("skip")),
        (BugTriage("cluster", "likely", stuck_deletion=True), NEW, CommentPlan("write")),
        (BugTriage("unknown", "unknown"), varied(NEW, asked=True), CommentPlan("write")),
        (BugTriage("unknown", "unknown", linked_categories=("install",)), NEW, CommentPlan("write")),
        (BugTriage("unknown", "unknown", linked_categories=("passed",)), NEW, CommentPlan("skip")),
        (BugTriage("unknown", "unknown", "unread"), NEW, CommentPlan("skip")),
        (BugTriage("unknown", "unknown", "unread", has_context=True), NEW, FOLLOWED),
        (BugTriage("unknown", "unknown", outage=True), NEW, CommentPlan("retry")),
        (regression("unread", outage=True), COMMENTED, CommentPlan("retry")),
        (regression("failing", outage=True), COMMENTED, FOLLOWED),
        (regression("failing"), varied(COMMENTED, daily=True), CommentPlan("keep")),
        (regression("unread"), varied(COMMENTED, daily=True), CommentPlan("keep")),
        (regression("quiet"), varied(COMMENTED, daily=True), FOLLOWED),
        (regression("fixed"), NEW, FOLLOWED),
        (regression("fixed"), COMMENTED, CommentPlan("write", announce=True, follow=True)),
        (regression("fixed"), varied(COMMENTED, last_state="fixed"), FOLLOWED),
        (regression("fixed"), varied(COMMENTED, closed=True), CommentPlan("write")),
    ],
)
def test_what_is_done_with_the_comment(triage, occasion, plan):
    assert plan_comment(triage, occasion) == plan


def test_a_task_and_a_record_as_the_first_release_stored_them_open():
    question = {"kind": "bug", "text": "t", "subject": {"kind": "bug", "title": "A-1", "url": None}, "fixed_at": 5.0}
    task = {"issue_id": "1", "key": "A-1", "question": question, "slot": "main", "read": "r", "ask": "a"}
    task |= {"daily": True, "closed": True, "restricted": True, "visibility": {"type": "group", "value": "staff"}}
    record = {"read": "r", "asks": ("a",), "gist": "regression proven failing", "state": "failing"}
    record |= {"labelled": ("test-flake",), "follow_until": 9.0}

    opened = msgspec.to_builtins(msgspec.convert(task, Task))
    opened["question"] = {field: opened["question"][field] for field in question}
    assert {field: opened[field] for field in task} == task
    assert record.items() <= msgspec.to_builtins(msgspec.convert(record, BugRecord)).items()
    assert regression("failing").gist == record["gist"]
