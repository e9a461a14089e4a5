"""Answers links to GitHub issues."""

from bot.engine.feature import Feature
from bot.features.issue.answer import triage_issue
from bot.formats.links import IssueLink

FEATURE = Feature(documents={IssueLink: lambda link, sources, ask: [triage_issue(link, sources, ask)]})
