"""Finds the values of keys and flags that are named like credentials, in any quoting, case or struct syntax."""

import re
from collections.abc import Iterator

_KEY_KINDS = (
    "api|access|account|secret|private|signing|encryption|client|license|master|shared|auth|session|app|subscription"
    "|storage|activation|certificate|admin|unseal|hmac|consumer|deploy|routing|integration"
)
# Searched for in lower-case text. Each branch starts with a letter, which lets the search skip ahead.
_NAME = re.compile(
    r"(?:pass(?:w(?:or)?d|phrase|code|(?<=[_.-]pass)|(?<=(?:ssh|key)pass)|(?<=storepass))|pwd|pw(?<=[_-]pw)|psk"
    r"|token|secret|auth|cred(?:ential)?s?|dockerc(?:onfigjson|fg)|pat(?<=_pat)|key)"
    r"(?:[_-]?(?:value|data|b64|base64|hash|string|base|\d{1,2}))?(?![a-z0-9_-])"
)
_KIND_OF_KEY = re.compile(rf"(?:{_KEY_KINDS})[_. -]?\Z")
_WORD_START = re.compile(r"[\w.-]*\Z")
_QUOTE = r"""(?:"{2}(?=[\w:])|\\{0,7}["'`]|&quot;|&\#34;|%22)"""
# The end of bold or code marks around a name.
_EMPHASIS = r"(?:\*\*?|\}\}|</(?:b|strong|code|em|span)>)"
_ATTRIBUTES = r"""(?:\ [\w:-]{1,40}=\\?["'][^"'<>\n]{0,100}["']){0,5}>"""
_JOINT = re.compile(
    rf"""
    (?P<closed>{_QUOTE}\]?)? (?:{_EMPHASIS}(?=[ :=]))?
    (?: (?P<pair>,?(?:\ \w{{1,20}}="[\w-]{{0,40}}"){{0,3}}?\s{{0,40}}{_QUOTE}?value{_QUOTE}?\ ?[:=]\ ?)
      | :\ ?\r?\n[ \t]{{1,40}}
      | (?P<sign>[ \t]{{0,20}}(?:=>|:=|=(?!=)|:(?!:)|%3d)(?:{_EMPHASIS}(?=\ ))?[ \t]{{0,20}})
      | (?P<tag>(?:(?::?</(?:key|name|t[dh]|dt))?>\s{{0,40}}<(?:string|value|td|dd))?{_ATTRIBUTES}
            \s{{0,40}}(?:<!\[CDATA\[)?)
      | (?P<item>(?:,\ ?|\()(?={_QUOTE}))
      | \ {{0,20}}(?:\|\|?|->|→|\ -\ )\ {{0,20}}+(?![a-z][\w.-]{{0,40}}/)
      | \ (?:for\ (?:user\ )?\S{{1,80}}?(?::|\ is)|\(\w{{1,40}}\):)\ (?!\ )
      | \ (?:is|was|to)\ | [ \t]{{1,20}}
    )
    (?:\(\*?string\)\ ?(?:\(len=\d+\)\ )?|\[\]byte\(|[|>]-?\r?\n\ {{1,40}}|(?:[bu]|\[)(?={_QUOTE})
      | (?<=:)\[(?=[\w+/=.~-]{{16}}) | <(?:code|tt|b|strong)> | \{{\{{(?=\w{{0,40}}\d\w{{0,40}}\}}\}}))?
    (?P<quote>{_QUOTE})?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BARE = re.compile(r"""(?:(?!%26|%22|</|[,;]\w{1,40}[:=]|&[\w-]{1,40}[=;])[^\s"'`\\])+""")
_CONTENT = re.compile(r"[^\s<](?:[^\n]*?(?=\]\]>)|[^\n<]*?(?=\s{0,40}</)|\S*?(?=</))")
_PLACEHOLDER = re.compile(
    r"""\[masked\]|\$[({]|\$[A-Za-z_]\w*\Z|\$\d\Z|[<{\[(]|%[a-z(]\W*\Z|--?[a-z]|&[A-Z]\w+\{|0x[0-9a-f]{6,12}\Z|map\[
      | (?:\.{0,2}|~)/[a-z][a-z0-9_.-]*(?:/|\Z) | https?:// | sha(?:256|512): | [\w.]+\(\)?\Z
      | (?i:true|false|null|none|redacted|hidden|[x*]+)\Z""",
    re.VERBOSE,
)
# What a message says of a password, in the place where a dump would have the password.
_REMARK = re.compile(
    r"(?:(?:in|un)?(?:valid|correct|set|defined|available|authori[sz]ed|specified)|required|missing|empty|expired|wrong"
    r"|unknown|optional|mandatory|mismatch|denied|forbidden|failed|failure|error|timeout|string|changed|updated|rejected"
    r"|accepted|enabled|disabled|provided|present|found|authentication|authorization|permission|connection|unexpected"
    r"|unsupported|configuration|verification|notfound|password)\Z",
    re.IGNORECASE,
)
_OBJECT_NAME = re.compile(r"[a-z][a-z0-9]{0,19}(?:[-./][a-z0-9]{1,19})+-?\Z")
_CAMEL_CASE = re.compile(r"(?:[A-Z]{0,5}[a-z]{2,}+\d?[-_./]?)++[A-Z]{0,5}\Z")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")
_MORE_WORDS = re.compile(r""":| [A-Za-z]+(?![\w-]*[:=])| \\?["']""")
# A value is judged by its start, which keeps the search linear.
JUDGED = 120
LONGEST_VALUE = 20_000


def named_values(text: str, lower: str) -> Iterator[tuple[int, int]]:
    """Where each value starts and ends. `lower` is the text in lower case, of the same length."""
    position = 0
    while name := _NAME.search(lower, position):
        position = name.end()
        if not (joint := _JOINT.match(text, position)):
            continue
        before = lower[max(0, name.start() - 40) : name.start()]
        if name[0].startswith("key") and not _KIND_OF_KEY.search(before):
            continue
        start = joint.end()
        end = _value_end(text, joint, JUDGED)
        if end - start < 4 or is_placeholder(text[start:end]):
            continue
        prefix = "".join(_WORD_START.findall(before))
        if _is_secret(prefix, name[0], joint, text[start:end], bool(_MORE_WORDS.match(text, end))):
            position = _value_end(text, joint, LONGEST_VALUE)
            yield start, position


def is_placeholder(value: str) -> bool:
    """Whether it stands for a credential, as a variable or a path does."""
    return bool(_PLACEHOLDER.match(value))


def _value_end(text: str, joint: re.Match[str], longest: int) -> int:
    start, quote = joint.end(), joint["quote"]
    if joint["tag"] and (content := _CONTENT.match(text, start, start + longest)):
        return content.end()
    if quote and text[start : start + 1] not in " ,:})]":
        end = text.find(quote, start, start + longest)
        while end > 0 and text[end - 1] == "\\":
            end = text.find(quote, end + 1, start + longest)
        if end >= 0 and text.find("\n", start, end) < 0:
            return end
    bare = _BARE.match(text, start, start + longest)
    return start + len(bare[0].rstrip(".,;:)]}>")) if bare else start


def _is_secret(prefix: str, name: str, joint: re.Match[str], value: str, more_words: bool) -> bool:
    """An assignment hides any value. Where the words could be prose, the value must look like a credential."""
    is_password = name.startswith(("pass", "pw"))
    is_flag = prefix.startswith("-") and not joint["sign"]
    sign = joint["sign"] or ""
    if _REMARK.match(value.partition(" ")[0]) and (" " in value or sign != "="):
        return False
    if joint["closed"] and value.isdecimal() and not joint["quote"]:  # a mask there would break the JSON
        return False
    if name.startswith(("auth", "cred")) and not (is_flag or ("=" in sign and name.startswith("cred"))):
        return bool(sign or joint["pair"]) and len(value) >= 8 and is_random(value)
    if joint["tag"]:
        is_element = len(value) == JUDGED or bool(_CONTENT.match(joint.string, joint.end()))
        is_prose = " " in value and (not is_password or "</" in joint["tag"])
        return is_element and not is_prose
    if is_flag:
        return name != "secret" or not _OBJECT_NAME.match(value)
    if joint["pair"] or sign in ("=", "=>") or sign.lower() == "%3d" or (sign and joint["quote"] and joint["closed"]):
        return True
    if not sign:
        is_variable = "_" in prefix and joint["item"]
        is_code = re.fullmatch(r"[a-z]\.?[A-Z]?[A-Za-z]*", value) and not is_password
        return bool(is_variable) or (len(value) >= 8 and is_random(value) and not is_code and not _UUID.match(value))
    if is_password:
        return bool(joint["quote"]) or sign == ":" or not more_words or len(value) > 13 or is_random(value)
    if name == "secret" and not prefix.endswith(("client", "client_", "client-")) and _OBJECT_NAME.match(value):
        return False
    if joint["quote"]:
        return " " not in value
    is_field = bool(prefix) and not more_words and len(value) >= 8 and not _OBJECT_NAME.match(value)
    return is_field or (len(value) >= 7 and (is_random(value) or bool(_UUID.match(value))))


def is_random(value: str) -> bool:
    """Not a word, a number, an object's name or an identifier."""
    if " " in value or _OBJECT_NAME.match(value) or _CAMEL_CASE.match(value) or not re.search("[A-Za-z]", value):
        return False
    return bool(re.search(r"\d|[a-z][A-Z].*[a-z][A-Z]", value)) and not re.search(r"[:(\[{]", value)
