"""The checks behind `ci-triage doctor`. Each returns a note, returns None if its service is off, or raises."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec

from bot.clients.artifacts import in_parallel
from bot.clients.slack import SlackRefused, slack_call, web_client
from bot.clients.sources import Sources
from bot.config.completeness import gaps
from bot.config.connections import FEWEST_CONNECTIONS
from bot.config.settings import load_settings
from bot.formats.model_exchange import BadAnswer, question, read_pick
from bot.index.feed.listing import list_in_deck, prow_of
from bot.index.feed.store import Feeds, named_scopes
from bot.index.opening import stored
from bot.model.errors import Denied, Missing, TriageError, Unavailable
from bot.model.explanation import ExcerptLine, Explanation
from bot.model.failure import Place
from bot.store.capacity import connection_room
from bot.store.database import Database
from bot.text.wording import counted, listed
from handlers.slack.manifest import SCOPES

PATIENCE_SECONDS = 5

_SAMPLE_LOG = ("Pushing the image", "error: writing the layer: no space left on device", "Cleaning up")
_MODEL_FAULTS = {
    "cut": "it ran out of tokens; raise model.max_tokens, or switch its reasoning off in model.request",
    "refused": "it refused or sent no content; try another model",
    "malformed": "not with the JSON that was asked for; try another model, or a server that enforces a schema",
    "wrong-line": "it pointed at a line that does not exist; try a larger model",
    "invented-quote": "it quoted words that are not in the line that it pointed at; try a larger model",
}


class CheckResult(NamedTuple):
    name: str
    healthy: bool | None
    note: str


def checkup() -> list[CheckResult]:
    settings = load_settings(os.environ)
    limits = msgspec.structs.replace(
        settings.policy.limits,
        retry_seconds=1,
        request_seconds=PATIENCE_SECONDS,
        sippy_request_seconds=PATIENCE_SECONDS,
    )
    sources = Sources(replace(settings, policy=msgspec.structs.replace(settings.policy, limits=limits)))

    def run(name: str) -> CheckResult:
        try:
            note = CHECKS[name](sources)
        except TriageError as error:
            return CheckResult(name, False, str(error))
        return CheckResult(name, True, note) if note else CheckResult(name, None, "not set up.")

    missing = [CheckResult("Settings", False, gap) for gap in gaps(settings)] or [
        CheckResult("Settings", True, "complete.")
    ]
    database = run("Database")  # alone, or it would count another check's connection against the bot's room
    results = in_parallel(lambda name: database if name == database.name else run(name), CHECKS)
    return missing + [result for result in results if isinstance(result, CheckResult)]


def _database(sources: Sources) -> str:
    with closing(Database(sources.settings.database_url)) as database:
        if database.file and not database.file.exists():
            folder = next(parent for parent in database.file.parents if parent.exists())
            if not os.access(folder, os.W_OK):
                raise Denied(f"{database.file} cannot be created, because {folder} is read-only.")
            return f"{database.file} will be created."
        database.prepare()
        if database.file:
            if not database.is_writable():
                raise Denied(f"{database.file} cannot be written to; check its disk and its permissions.")
            return f"{database.shown}."
        return _connections(database, sources.settings.database_connections)


def _connections(database: Database, each: int) -> str:
    room, running = connection_room(database)
    has = f"{database.shown} has {counted(room, 'connection')} for the bot"
    if (needed := each * max(1, running)) > room:
        who = f"its {running} replicas" if running > 1 else "one replica"
        lower = f"set DATABASE_CONNECTIONS to {fits}" if (fits := room // max(1, running)) >= FEWEST_CONNECTIONS else ""
        remedies = [lower, "run fewer replicas" if running > 1 else "", "raise the server's limit"]
        raise Denied(f"{has}, and {who} may need {needed}; {', or '.join(filter(None, remedies))}.")
    if not database.is_writable():
        raise Denied(f"{database.shown} cannot be written to; check that it is the primary and has disk space.")
    return f"{has}: enough for {counted(room // each, 'replica')} with {each} each ({running} running)."


def _slack(sources: Sources) -> str | None:
    if not sources.settings.slack_bot_token:
        return None
    web, token = web_client(sources.settings), "SLACK_BOT_TOKEN"
    try:
        answer = slack_call(sources.retry, web.auth_test)
        if app_token := sources.settings.slack_app_token:
            token = "SLACK_APP_TOKEN"
            slack_call(sources.retry, lambda: web.apps_connections_open(app_token=app_token))
    except SlackRefused as refusal:
        raise Denied(f"Slack rejected {token} ({refusal.code}); copy it again from the app's settings.") from None
    granted = {name.lower(): value for name, value in answer.headers.items()}.get("x-oauth-scopes")
    lacking = [f"{scope} ({use})" for scope, use in SCOPES.items() if granted and scope not in granted.split(",")]
    if lacking:
        raise Denied(f"The app lacks {', '.join(lacking)}; update its manifest and reinstall it.")
    return f"signed in as {answer['user']} in {answer['team']}."


def _jira(sources: Sources) -> str | None:
    if not sources.settings.jira_url:
        return None
    note = f"signed in as {sources.jira.me} on {'Cloud' if sources.jira.cloud else 'Data Center'}"
    if jql := sources.policy.jira.poll_jql:
        next(sources.jira.updated_issues(jql), None)
    return note + (", in dry-run mode." if sources.policy.jira.dry_run else ".")


def _github(sources: Sources) -> str:
    if sources.settings.github_token:
        return f"signed in as {sources.github.whoami()}."
    if sources.policy.github.retest_users:
        raise Denied("github.retest_users is set, but the Retest button also needs GITHUB_TOKEN.")
    return "anonymous and not tried; that allows 60 calls an hour, and GITHUB_TOKEN raises it."


def _bucket(sources: Sources) -> str:
    """Only the installations that the config names: a team need not care about the other built-in ones."""
    prows, named = sources.policy.prows, {entry.key for entry in sources.policy.prow_entries}
    buckets = [prow.default_bucket for prow in prows.prows if prow is prows.default or prow.name in named]
    for bucket in buckets:
        try:
            sources.gcs.folders(bucket, "logs", end="0")
        except (Denied, Missing) as error:
            raise Denied(f"{bucket} cannot be read: {error}") from error
    return f"{listed(buckets, len(buckets))} {'are' if buckets[1:] else 'is'} readable."


def _index(sources: Sources) -> str:
    """A Deck that cannot be read is no failure, since the feed then turns to the bucket."""
    scopes, prows = named_scopes(sources.policy.index), sources.policy.prows
    with suppress(Unavailable), stored(sources, "triage_watches") as database:
        scopes = Feeds(database, sources.policy.index).wanted() if database else scopes
    notes = []
    for prow in prows.prows:
        if not (own := [scope for scope in scopes if scope.needs_deck and prow_of(scope, prows) is prow]):
            continue
        try:
            runs = counted(len(list_in_deck(prow, own, set(), sources).runs), "finished run")
            notes.append(f"{prow.deck_url} lists {runs} to index.")
        except TriageError as error:
            instead = "The bucket will be listed instead, which is slower and misses a repository's periodic jobs."
            notes.append(f"{prow.deck_url} cannot be read: {error} {instead}")
    if jobs := sum(not scope.needs_deck for scope in scopes):
        notes.append(f"{counted(jobs, 'job')} named in full will be listed from the bucket.")
    return " ".join(notes)


def _sippy(sources: Sources) -> str:
    if not sources.policy.uses_sippy:
        return ""
    sources.sippy.views()
    return f"{sources.settings.sippy_url} answers."


def _releases(sources: Sources) -> str:
    if not sources.policy.uses_release_controller:
        return ""
    return f"{sources.releases.check()} answers."


def _model(sources: Sources) -> str | None:
    """Asks about a made-up log, which costs one small call."""
    if not sources.has_model:
        return None
    sample = Explanation(excerpt=tuple(ExcerptLine(n, "build-log.txt", text) for n, text in enumerate(_SAMPLE_LOG, 1)))
    try:
        pick = read_pick(sources.model.ask(question(sample, Place("sample"), ())), sample)
    except BadAnswer as answer:
        raise Denied(f"{sources.settings.model_name} answers, but {_MODEL_FAULTS[answer.fault]}.") from None
    found = "found" if pick.n == 2 else "missed"
    return f"{sources.settings.model_name} answers in the right form, and {found} the cause in a sample log."


CHECKS: dict[str, Callable[[Sources], str | None]] = {
    "Database": _database,
    "Slack": _slack,
    "Jira": _jira,
    "GitHub": _github,
    "Artifacts": _bucket,
    "Index": _index,
    "Sippy": _sippy,
    "Payloads": _releases,
    "Model": _model,
}
