"""Divides a question that names several things."""

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.engine.feature import QuestionKind
from bot.engine.question import ANYTHING, ATTACHED, IN_PUBLIC, Question, described
from bot.formats import links
from bot.formats.links import BugLink, DeadLink, IssueLink, PullLink, RunLink
from bot.routing import names
from bot.routing.several import QuestionPart
from bot.routing.targets import is_a_list, targets_in
from bot.routing.text import find_in_text
from bot.text.wording import clip


def parts_of(question: Question, kind: QuestionKind, policy: Policy) -> list[QuestionPart]:
    """One for each thing that a question names. What a pasted failure names is not being asked about."""
    text = question.text
    is_list = is_a_list(text, policy.prows)
    reads_any = question.kind in (ANYTHING, ATTACHED, IN_PUBLIC)
    if not (reads_any or (kind.one_target and is_list)) or names.find_test(text):
        return []
    named = targets_in(text, policy)
    has_own = reads_any and (question.attachments or any(isinstance(target, RunLink) for target in named))
    if len(named) + bool(question.attachments) < 2 or (not is_list and _is_pasted(text, policy)):
        return []
    if not has_own:
        return [_part(name, question) for name in named.values()]
    each = replace(question, kind=ANYTHING, attachments=()) if question.attachments else question
    others = (_part(name, each) for target, name in named.items() if _adds_to_runs(target, text, is_list))
    return [QuestionPart("the files" if question.attachments else "the linked run", question), *others]


def _part(name: str, question: Question) -> QuestionPart:
    alone = replace(question, text=name)
    return QuestionPart(described(alone, clip(name, 60)), alone)


def _adds_to_runs(target: object, text: str, is_list: bool) -> bool:
    """Whether a target is a question of its own beside the linked runs.

    Runs and files are read with their text. In a sentence, a job, a payload or a run's own PR only places them.
    """
    if isinstance(target, PullLink):
        folders = [f"/pull/{repo}{target.number}/" for repo in (f"{target.org}_{target.repo}/", f"{target.repo}/", "")]
        paths = [link.path for link in links.find_links(text) if isinstance(link, RunLink)]
        return not any(folder in path for folder in folders for path in paths)
    return isinstance(target, BugLink | IssueLink) or (is_list and not isinstance(target, RunLink | DeadLink))


def _is_pasted(text: str, policy: Policy) -> bool:
    """Whether the text is a pasted failure. A sentence that only has a word such as "failed" is still a question."""
    if text.lstrip("` \n").startswith(("{", "[{")):
        return True
    if not (found := find_in_text(text, policy)):
        return False
    return not names.is_sentence(text) or found.verdict.category != "unknown"
