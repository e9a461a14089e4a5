"""An outline as Jira wiki markup."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from bot.model.report import Report
from bot.render.outline import OutlineLine, Paragraph, Span, detail, headline, proof_and_next_step
from bot.text.cleaning import printable

# Jira takes 32,767 UTF-16 units, but nobody reads a comment of half that.
COMMENT_LIMIT = 15_000

_HOW_SURE = {"unknown": "The cause is unknown.", "likely": "Likely, not proven.", "proven": ""}
# These verdicts open with how sure they are.
_SAY_HOW_SURE = ("regression", "no-regression", "unknown", "bug")

# A hyphen or underscore inside a word starts no markup, and escaping it would break bug keys and addresses.
_MARKUP = re.compile(r"[][{}|*+^~!?#]|(?<![^\W_])[-_]|[-_](?![^\W_])")
_ICON = re.compile(r"\((?=(?:[xyni/]|on|off|flag|flagoff)\))|[:;](?=[()]|[DPp]\b)")
_ENTITY = re.compile(r"&(?=\w+;)")
_HEADING = re.compile(r"^(\s*(?:h[1-6]|bq))\.", re.IGNORECASE)
# Cloud ends a link's label at one of these, escaped or not.
_ENDS_LABEL = re.compile(r"[][|]")
_NOFORMAT = re.compile(r"\{(?=noformat)", re.IGNORECASE)


def escape(text: str) -> str:
    text = _ENTITY.sub("&amp;", printable(text).replace("\n", " "))
    text = "&#92;".join(_ICON.sub(r"\\\g<0>", _MARKUP.sub(r"\\\g<0>", part)) for part in text.split("\\"))
    return _HEADING.sub(r"\1&#46;", text)


def report_comment(report: Report) -> str:
    """The issue itself is the subject, so the verdict leads. The title line comes only if it names something else."""
    if report.subject.kind in ("run", "pull", "issue", "history"):
        return comment([headline(report), *detail(report)])
    lead, stop, remainder = report.verdict.summary.partition(". ")
    has_said_so = report.verdict.category in _SAY_HOW_SURE or report.quotes == "likeliest"
    sure = "" if has_said_so else _HOW_SURE[report.verdict.confidence]
    rest = proof_and_next_step(report)
    notes = [Span(f" {remainder}")] * bool(remainder) + [Span(f" {sure}", "faint")] * bool(sure)
    return comment([[OutlineLine((Span(lead + stop.strip(), "bold"), *notes)), *rest], *detail(report)])


def comment(paragraphs: Sequence[Paragraph]) -> str:
    """Cut between lines, so that no block or link is left open."""
    kept: list[str] = []
    room = COMMENT_LIMIT
    for text in (text for paragraph in paragraphs for text in ("", *map(_line, paragraph))):
        room -= len(text.encode("utf-16-le")) // 2 + 1
        if room < 0:
            kept.append("_The rest did not fit._")
            break
        kept.append(text)
    return "\n".join(kept).strip()


def _line(line: OutlineLine) -> str:
    if line.kind == "quote":
        quoted, source = line.spans
        text = _NOFORMAT.sub("{ ", printable(quoted.text))
        named = f"\n{_span(source._replace(text=f'from {source.text}'))}" if source.text else ""
        return f"{{noformat}}\n{text}\n{{noformat}}{named}"
    return ("* " if line.kind == "bullet" else "") + "".join(map(_span, line.spans))


def _span(span: Span) -> str:
    # Markup does not work with a space just inside it.
    before, text, after = span.text.partition(span.text.strip()) if span.text.strip() else (span.text, "", "")
    if not text or text == "·":
        return span.text
    breaks_label, text = _ENDS_LABEL.search(text), escape(text)
    if span.url and span.url.startswith(("https://", "http://")):
        url = quote(span.url, safe="%/:?&=#+,;@")
        text, after = (text, f" ([link|{url}]){after}") if breaks_label else (f"[{text}|{url}]", after)
    form = {"plain": "{}", "bold": "*{}*", "code": "{{{{{}}}}}", "faint": "_{}_"}[span.style]
    return before + form.format(text) + after
