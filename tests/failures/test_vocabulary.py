"""The phrase syntax, and every table in the source against its own examples."""

import importlib
from pathlib import Path

import pytest

import bot
from bot.failures.vocabulary import Phrase, Term, Vocabulary

SOURCE = Path(bot.__file__).parent


def vocabularies():
    files = [file for file in SOURCE.rglob("*.py") if "Vocabulary(" in file.read_text("utf-8")]
    modules = [importlib.import_module(".".join(f.relative_to(SOURCE.parent).with_suffix("").parts)) for f in files]
    found = {value.file: value for m in modules for value in vars(m).values() if isinstance(value, Vocabulary)}
    return [found[file] for file in sorted(found)]


TERMS = {f"{table.file.stem}:{term.name}": (table, term) for table in vocabularies() for term in table.terms}


@pytest.mark.parametrize(("table", "term"), TERMS.values(), ids=TERMS)
def test_a_term_applies_to_its_examples(table, term):
    assert term.examples
    for example in term.examples:
        assert table.has(term.name, example), example
        assert term.name in table.names(example), example


# The phrases of follow-up questions have a file of examples to themselves.
FINDERS = {name: term for name, (_, term) in TERMS.items() if not name.startswith("intents:")}


@pytest.mark.parametrize("term", FINDERS.values(), ids=FINDERS)
def test_every_phrase_has_an_example(term):
    phrases = {text: Phrase(text, term.cased, term.standalone) for text in term.phrases}
    assert not [text for text, phrase in phrases.items() if not any(phrase.search(x, x.lower()) for x in term.examples)]


def test_every_table_of_terms_is_checked_and_names_each_once():
    tables = {file for file in SOURCE.rglob("*.toml") if "\n[[terms]]" in f"\n{file.read_text('utf-8')}"}
    assert tables == {table.file for table in vocabularies()}
    assert len(TERMS) == sum(len(table.terms) for table in vocabularies())


@pytest.mark.parametrize(
    ("phrase", "options", "matching", "other"),
    [
        ("no route", "", "dial: No  Route to host", "no router"),
        ("^fail", "", "FAIL: x", "it may fail"),
        ("exit #$", "", "exit 12", "exit 12 now"),
        ("quota * exceeded", "", "quota of CPUs exceeded", "exceeded quota"),
        ("%error:", "", "KeyError: x", "KeyError x"),
        (r"\#\#[error]", "", "##[error]x", "12[error]"),
        ("FAIL", "cased = true", "a FAIL here", "a fail here"),
        ("error", "standalone = true", "an error.", "pkg/error.go"),
        ("retry", 'unless = ["no retry"]', "retry soon", "no retry"),
    ],
)
def test_phrase_syntax(tmp_path, phrase, options, matching, other):
    file = tmp_path / "table.toml"
    file.write_text(f"[[terms]]\nname = 'it'\nphrases = ['{phrase}']\nexamples = []\n{options}")
    table = Vocabulary(file, Term)
    assert [term.name for term, _ in table.matches(matching)] == ["it"]
    assert (table.first(other), table.has("it", other)) == (None, False)
