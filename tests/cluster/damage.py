"""What happens to log lines on their way into a bug or a chat."""

import textwrap

DAMAGE = {
    "none": lambda text: text,
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "browser": lambda text: text.replace("  ", "\xa0 ").replace('"', "”"),
    "quoted": lambda text: textwrap.indent(text, "> > "),
    "jira": lambda text: "{code:java}" + text.replace("]", "\\]") + "{code}",
    "monospace": lambda text: "\n".join("{{" + one + "}}" for one in text.split("\n")),
    "fenced": lambda text: f"```\n{textwrap.indent(text, '    ')}\n```",
    "one-line": lambda text: " ".join(text.split()),
    "wrapped": lambda text: "\n".join(textwrap.fill(one, 72, break_on_hyphens=False) for one in text.split("\n")),
    "wrapped-at-hyphens": lambda text: "\n".join(
        textwrap.fill(one, 100, break_long_words=False) for one in text.split("\n")
    ),
    "in-a-string": lambda text: (
        text.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t").replace("\n", "\\n")
    ),
    "xml": lambda text: text.replace('"', "&#34;").replace("\n", "&#xA;"),
    "quoted-reply": lambda text: f"{text}\n\nSomeone wrote:\n{textwrap.indent(text, '> ')}",
}
