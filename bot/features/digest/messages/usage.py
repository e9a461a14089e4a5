"""Words the help for a `/triage digest` request that cannot be parsed. Names in braces are filled in by the parser."""

from collections.abc import Sequence

UNKNOWN_ACTION = "A digest command is one of {actions}."
NO_VIEW = "Name a view or a release first, as in: digest subscribe 5.0-main 09:00 weekdays. Or give job= or repo=."
NO_COMPONENT = "Give a name after component=, as in component=Etcd,Networking."
NOT_JOBS = "After job= give up to {most} Prow job names, with commas between them."
JOBS_ALONE = "A digest covers either a view or some jobs; with job=, leave out the view and the component."
NOT_A_REPO = "After repo= give one repository, as in repo=kubevirt/kubevirt."
REPO_ALONE = "With repo=, leave out the view, the component and the jobs."
ONE_DAY = "A weekly digest has one day, as in: weekly friday."
TOO_LONG = "A digest command has at most {most:,} characters."
EXTRA_WORD = '"{word}" is not understood here; give at most a view and component=NAME, or job=NAME or repo=org/repo.'
NOT_A_TIME = "{word} is not a time of day; write it like 09:00 or 16:30."
NOT_AN_OPTION = '"{word}" is not an option.'
NOT_A_ZONE = '"{word}" is not a time zone.'
ZONE_EXAMPLE = " Write it like Europe/Prague."
SNOOZE_TOO_LONG = "A snooze lasts at most {days} days; unsubscribe instead."


def did_you_mean(guesses: Sequence[str]) -> str:
    return f" Did you mean {' or '.join(guesses)}?" if guesses else ""
