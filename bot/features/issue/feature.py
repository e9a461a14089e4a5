"""Answers links to GitHub issues."""

from bot.engine.feature import Feature
from bot.features.issue.answer import triage_issue
from bot.formats.links import IssueLink

FEATURE = Feature(targets={IssueLink: lambda link, sources: [triage_issue(link, sources)]})
