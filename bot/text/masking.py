"""Hides anything that looks like a credential. CI logs have leaked them."""

import re
import string
from collections.abc import Iterator
from typing import Any

from bot.text.escapes import plain_punctuation, unescaped_stretches
from bot.text.logins import login_passwords
from bot.text.secret_names import named_values

MASK = "[masked]"

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN[ A-Z]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END[ A-Z]{0,30}-----|\Z)", re.DOTALL
)
# Every token below is within a run of these characters, so only such runs are searched.
_LONG_WORD = re.compile(r"[\w+/=.~$-]{13,}", re.ASCII)
_TOKENS = re.compile(
    r"""
    (?<![A-Za-z0-9]) (?:
      (?:xox[a-z]|xapp)-[\w-]{8,}
    | (?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|ATATT|GOCSPX-|ya29\.|hv[sbr]\.|dckr_pat_|do[opr]_v1_|pypi-AgE
        |AGE-SECRET-KEY-|[sr]k_(?:live|test)_|whsec_|glsa_|sq[apu]_|SG\.(?=[\w-]{22}\.))[\w=.-]{16,}
    | (?:npm_|hf_)[A-Za-z0-9]{30,}
    | (?<!-)sk-(?=[\w-]{0,40}[A-Z])[\w-]{32,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b
    | AIza[\w-]{35}
    | sha256~[\w-]{20,}
    | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*)?
    | (?<![_+/-])(?:LS0tLS1CRUdJTi|eyJhdXRocyI6|ewogICJhdXRocyI6|ewoJImF1dGhzIjo)[\w+/=]{12,}
    | (?<=hooks\.slack\.com/)[\w/-]+
    | \$(?:2[abxy]|apr1|[156y])\$[\w./$=]{20,}                     # a password's hash
    | [\w.~-]{3}\dQ~[\w.~-]{30,}                                   # an Azure client secret
    | (?<![_+/-])[A-Za-z0-9+/]{86}==                               # an Azure storage key
    | (?<![_-])(?P<mixed>[A-Za-z0-9]{5}(?:-[A-Za-z0-9]{5}){3})(?![\w-])  # kubeadmin's password
    | (?<![_+/.-])(?P<aws>[A-Za-z0-9+/]{40})(?![\w+/=-])           # an AWS secret key
    )
    """,
    re.VERBOSE,
)
_ARGUMENT = r"""['"]?([^\s"'$\[-][^\s"']{3,})"""
# What follows a flag in a command line, or in a list of arguments as Python prints it.
_THEN_ARGUMENT = r"""(?:[ =]|['"], )""" + _ARGUMENT
_REST = r"\b[^\n]{0,200}?"
# Places that hold a credential without naming it. They are searched for in lower-case text, and group 1 is hidden.
_PLACES = [
    re.compile(pattern)
    for pattern in (
        r"://[^\s/:@\"']{0,100}:(?!\d{1,5}[/\"',]|\[masked)"
        r"([^\s/\"']{1,300}|[^\s\"']{1,60}?(?=@(?!sha)))@(?=[\w\[])"
        r"(?![^\s/@\"']{0,60}/[^\s/@\"']{0,60}@(?!sha))",
        r"://((?=[a-z_-]{0,100}\d)[\w-]{20,300})(?::x-oauth-basic|:)?@",
        r":([^\s:@\[]{4,100})@tcp\(",
        r"authorization[\\\"']{0,8}\s{0,3}(?:[:=,]|=>)\s{0,3}(?:\[\]string\{)?[\[\\\"']{0,8}"
        r"(?:(?:bearer|basic|token|negotiate|ntlm|apikey|oauth)\s+"
        r"|(?=[a-z]{0,40}\d[\w+/=.~-]{12})(?!aws4))([\w+/=.~-]+)",
        r"bearer(?:\s+|%20)(?=[\w+/=.~-]{0,200}\d)([\w+/=.~-]{12,})",
        r"sig(?:nature)?(?:(?<=[?&;]sig)|(?<=[?&;_-]signature)|(?<=, signature)|(?<=u0026sig)|(?<=u0026signature))"
        r"=([\w%+/=-]{8,})",
        r"cookie[\\\"']{0,8}: ?[\[\\\"']{0,8}[\w.-]{1,60}="
        r"((?!\[masked)[^\s;\"'\\\]]{8,}(?:; [\w.-]+=[\w%+=.|-]{16,})*)",
        r"\"auth\\{0,7}\"\s{0,3}:\s{0,3}\\{0,7}\"([\w+/=]{8,})",
        *(rf"{tool}{_REST}[\s'\"]-p{_THEN_ARGUMENT}" for tool in ("login", "sshpass", "ipmitool")),
        rf"login \S{{1,100}} password {_ARGUMENT}(?<!failed)(?<!expired)(?=\s*$|\s*\n| machine|[\"'])",
        rf"mysql(?:dump|admin)?{_REST} -p{_ARGUMENT}",
        rf"redis-cli{_REST} -a{_THEN_ARGUMENT}",
        rf"ldap(?:search|add|modify|delete|whoami){_REST} -w{_THEN_ARGUMENT}",
        rf"curl{_REST}\s(?:-u|--(?:proxy-)?user)[ =]?[\"']?[^\s:]{{1,100}}:{_ARGUMENT}",
        rf"htpasswd(?=(?: -\w+){{0,5}} -[a-z]*b)(?: -\w+(?: \d+)?){{1,6}}+"
        rf"(?: [^\s|>;&]+(?= [^\s|>;&]+(?![^\s]*>))){{1,2}}+ {_ARGUMENT}",
        rf"mongo(?:sh|dump|restore)?{_REST} -p{_THEN_ARGUMENT}",
        rf"smb(?:client|get|cacls){_REST} (?:-u ?|--user[ =])[\"']?[^\s%]{{1,100}}%{_ARGUMENT}",
        r"sqlplus(?: -\w+){0,3} [\"']?\w{1,60}/([^\s@$\[][^\s@]{2,100})@",
        rf"vault login(?: -\S+){{0,5}} (?!\w+=)(?=\S{{0,100}}\d){_ARGUMENT}",
        rf"identified (?:with \w+ )?by (?=['\"]){_ARGUMENT}(?='|\")",
        rf"convertto-securestring (?:-string )?{_ARGUMENT}",
        r"auth(?: ?= ?(?:\w{1,20}auth)?)?\([\"'][^\s\"']{1,100}[\"'], ?[\"'](?!\[masked)([^\"'\n]{4,200})[\"']\)",
        rf"pass(?<= pass):{_ARGUMENT}",
        rf"echo (?:-n )?{_ARGUMENT}[\"']? ?\|[^\n]{{0,200}}?(?:--password-stdin|chpasswd|passwd --stdin)",
    )
]


def mask(text: str) -> str:
    """The text with each credential replaced, and the rest of its line kept."""
    parts: list[str] = []
    position = 0
    for start, end in sorted(_credentials(text)):
        if start >= position:
            parts += text[position:start], MASK
        position = max(position, end)
    return "".join([*parts, text[position:]])


def mask_all(value: Any) -> Any:
    """Masks every string inside JSON-like data."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {mask_all(key): mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return value


def _credentials(text: str) -> Iterator[tuple[int, int]]:
    """The text is read both as it stands and unescaped, since a password may itself hold what looks like an escape."""
    yield from _in_plain_text(text := plain_punctuation(text))
    for unescaped in unescaped_stretches(text):
        for start, end in _in_plain_text(unescaped.text):
            yield unescaped.original_span(start, end)


def _in_plain_text(text: str) -> Iterator[tuple[int, int]]:
    for key in _PRIVATE_KEY.finditer(text):
        yield key.span()
    yield from login_passwords(text)
    for word in _LONG_WORD.finditer(text):
        for token in _TOKENS.finditer(text, *word.span()):
            if not token.lastgroup or _is_jumbled(token[0]):
                yield token.span()
    if len(lower := text.lower()) != len(text):
        lower = text.translate(_ASCII_LOWER)
    yield from named_values(text, lower)
    for place in _PLACES:
        for found in place.finditer(lower):
            yield found.span(1)


def _is_jumbled(value: str) -> bool:
    """Whether upper and lower case are mixed as chance mixes them, and not as names do."""
    upper, lower = sum(map(str.isupper, value)), sum(map(str.islower, value))
    in_words = sum(map(len, re.findall("[A-Z][a-z]{3,}", value)))
    return min(upper, lower) >= len(value) // 7 and in_words < len(value) * 0.45
