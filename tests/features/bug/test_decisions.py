import msgspec
import pytest

from bot.features.bug.analysis.comment import BugTriage, CommentOccasion, CommentPlan, plan_comment
from bot.features.bug.tasks import Task
from bot.model.bug import BugFix, BugStanding
from bot.store.bugs import BugRecord

NEW = CommentOccasion()
COMMENTED = CommentOccasion(last_gist="regression proven failing", last_state="failing")
DAILY = msgspec.structs.replace(COMMENTED, daily=True)
BACKLOG = CommentOccasion(daily=True, in_backlog=True)
FIX = BugFix(pull="a/b#1", merged_at=1, live_at=2)
NOTHING = BugTriage("test", "likely", BugStanding())


def regression(state, outage=False, **facts):
    return BugTriage("regression", "proven", BugStanding(state=state, news=("regression",), **facts), outage)


def varied(occasion, **changes):
    return msgspec.structs.replace(occasion, **changes)


@pytest.mark.parametrize(
    ("triage", "occasion", "action"),
    [
        (NOTHING, NEW, "note"),
        (NOTHING, COMMENTED, "note"),
        (NOTHING, varied(NEW, asked=True), "write"),
        (varied(NOTHING, outage=True), NEW, "retry"),
        (regression("unread", outage=True), COMMENTED, "retry"),
        (regression("failing", outage=True), COMMENTED, "write"),
        (regression("failing"), varied(NEW, is_clone=True), "note"),
        (regression("failing"), DAILY, "note"),
        (regression("unread"), DAILY, "note"),
        (regression("quiet"), DAILY, "write"),
        (regression("fixed", fix=FIX), NEW, "write"),
        (regression("fixed", fix=FIX), DAILY, "announce"),
        (regression("fixed", fix=FIX), varied(DAILY, told=("fixed a/b#0",)), "announce"),
        (regression("fixed", fix=FIX), varied(DAILY, told=("fixed a/b#1",)), "write"),
        (regression("gone-quiet"), varied(DAILY, told=None, last_state="fixed"), "write"),
        (regression("gone-quiet", duplicate_of="A-1"), DAILY, "write"),
        (regression("fixed", fix=FIX), varied(DAILY, closed=True), "write"),
        (regression("gone-quiet"), BACKLOG, "note"),
        (regression("gone-quiet"), varied(BACKLOG, last_state="failing"), "announce"),
    ],
)
def test_what_is_done_with_the_comment(triage, occasion, action):
    assert plan_comment(triage, occasion).action == action


def test_a_closed_bug_is_followed_only_until_its_fix_is_proven():
    closed = varied(DAILY, closed=True)

    assert plan_comment(regression("quiet", fix=FIX), closed) == CommentPlan("write", follow=True)
    assert not plan_comment(regression("fixed", fix=FIX), closed).follow
    assert not plan_comment(regression("failing"), closed).follow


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
