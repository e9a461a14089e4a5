"""Finds the password of a login that no scheme or key announces, above all in `user:password@host`.

Images, packages, systemd units and cloud accounts are written in the same shape, so there must be another sign too.
"""

import re
from collections.abc import Iterator

from bot.text.secret_names import is_placeholder, is_random

_HOST = re.compile(
    r"""
    @(?!sha\d+[:-]|v?\d+(?:\.\d+){0,2}(?![\w.])|v\d+\.|[0-9a-f]{6,64}(?![\w.-]))
    (?: \[[0-9a-fA-F:]{2,45}\] | \d{1,3}(?:\.\d{1,3}){3}(?![\w-]) | \$\{?\w{1,60}\}? | \d{0,3}[A-Za-z][\w.-]{0,200}+
      | [(/](?=[a-z]) )
    (?<!\.service)(?<!\.socket)(?<!\.slice)(?<!\.timer)(?<!\.gserviceaccount\.com)
    (?P<place>:\d{2,5}(?![\w.])|/\w)?
    """,
    re.VERBOSE,
)
_WORD_END = re.compile(r"""[\s"'`]""")
_USER = re.compile(r"(?<![\w.@\\%+$-])([\w$][\w.@\\%+-]{0,100}+):(?!:|//)")
# Words that label what follows the colon, and so are not a user's name.
_LABEL = re.compile(
    r"\d+\Z|(?:mailto|e?mail|from|to|cc|sip|xmpp|author|owner|by|contact|system|serviceaccount|group|members?"
    r"|principal|image|unit|npm|pkg|ssh|scp|host|url|uri|dsn|proxy|error|msg|message|name|sub|arn|jdbc|thin)\Z",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(r"(?:\w*admin\w*|root|postgres|guest)\Z|.*\w[@\\]\w", re.IGNORECASE)
_INTRODUCTION = re.compile(r"(?:proxy|url|uri|dsn|\s-[ux]|-user)\W{1,4}\Z", re.IGNORECASE)
_MAILBOX = re.compile(r"[A-Za-z]+(?:[._+-][A-Za-z]+)+\d{0,4}\Z|[a-z]+\Z")
_PATH_OR_FIELDS = re.compile(r"\A\\*/|\A[a-z0-9._-]+(?:/[a-z0-9._-]+)+\Z|\w\.[a-z]{2,}[/,]|[,;{]\w+[:=]")
_VALUE = r"""([^\s"'`,;@\\]{6,200}+)"""
_PAIR = r"""["']?[\w.@\\-]{1,100}:""" + _VALUE + "(?!@)"
# Places that hold other things too, so group 1 is hidden only if it looks like a password.
_DOUBTFUL_PLACES = [
    re.compile(pattern)
    for pattern in (
        rf"-(?:(?<=\s-)[uUa]|user|auth)[ =]{_PAIR}",
        rf"red(?<=[cC]red)(?:ential)?s? ?[:=] ?{_PAIR}",
        rf"pass(?<![\w-]pass)[\"']? ?[:=] ?[\"']?{_VALUE}",
        rf"login\b[^\n]{{0,200}}? -p(?!assword){_VALUE}",
        rf":(?<![^\s=\"']:){_VALUE}@[\w.-]{{1,200}}:\d",
        rf"jdbc:oracle:\w{{1,10}}:\w{{1,60}}/{_VALUE}@",
    )
]
# Slack and Jira take `password@host` for a mail address, and write it twice as a link.
_MAIL_LINK = re.compile(r":[<\[](?:mailto:)?(([^\s@|]{3,200}+)@[^\s|]{1,200}+\|(?:mailto:)?\2)@")
LONGEST_LOGIN = 300


def login_passwords(text: str) -> Iterator[tuple[int, int]]:
    for place in _DOUBTFUL_PLACES:
        yield from (found.span(1) for found in place.finditer(text) if _looks_like_one(found[1]))
    yield from (link.span(1) for link in _MAIL_LINK.finditer(text) if _looks_like_one(link[2]))
    for host in _HOST.finditer(text):
        end = host.start()
        before = text[max(0, end - LONGEST_LOGIN) : end]
        if ":" not in before:
            continue
        word = before[len(before) - len(_WORD_END.split(before[::-1], 1)[0]) :]
        if "://" in word:
            continue
        user = next((user for user in _USER.finditer(word) if not _LABEL.match(user[1])), None)
        if user and _is_password(password := word[user.end() :], user[1], before[: user.start() - len(word)], host):
            yield end - len(password), end


def _is_password(password: str, user: str, before: str, host: re.Match[str]) -> bool:
    if len(password) < 3 or is_placeholder(password) or _PATH_OR_FIELDS.search(password):
        return False
    if _ACCOUNT.match(user) or _INTRODUCTION.search(before):
        return True
    if host["place"] and not re.search("[:/]", password) and not host[0].endswith(":22"):
        return True
    return _looks_like_one(password)


def _looks_like_one(password: str) -> bool:
    if len(password) < 6 or is_placeholder(password) or _MAILBOX.match(password) or _PATH_OR_FIELDS.search(password):
        return False
    has_symbol = re.search(r"[!#$%^&*?]", password) and re.search("[A-Za-z]{2}", password) and ":" not in password
    return bool(has_symbol or is_random(password))
