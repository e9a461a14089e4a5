"""The `[github]` table. Branch rules nest and resolve as those of the Jira lifecycle plugin do."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from bot.config.section import Section

PROW_BOTS = (
    "openshift-ci[bot]",
    "openshift-ci-robot",
    "openshift-bot",
    "openshift-merge-bot[bot]",
    "openshift-merge-robot",
    "kubernetes-prow[bot]",
    "k8s-ci-robot",
    "k8s-triage-robot",
    "kubevirt-bot",
    "kubevirt-commenter-bot",
    "knative-prow[bot]",
)


class BugState(Section, frozen=True):
    """An empty part matches anything."""

    status: str = ""
    resolution: str = ""


class BranchRules(Section, frozen=True):
    """Tide's labels and the lifecycle plugin's options. None is unset, which differs from an empty list."""

    exclude_defaults: bool = False
    required_labels: tuple[str, ...] | None = None
    blocking_labels: tuple[str, ...] | None = None
    is_open: bool | None = None
    target_version: Annotated[str, Meta(min_length=1)] | None = None
    valid_states: tuple[BugState, ...] | None = None
    state_after_validation: BugState | None = None
    require_release_notes: bool | None = None
    release_notes_default_text: str | None = None
    dependent_bug_states: tuple[BugState, ...] | None = None
    dependent_bug_target_versions: tuple[str, ...] | None = None
    allowed_security_levels: tuple[str, ...] = ()

    @property
    def checks_dependents(self) -> bool:
        return self.dependent_bug_states is not None or self.dependent_bug_target_versions is not None

    @property
    def checks_bugs(self) -> bool:
        own = (self.is_open, self.target_version, self.valid_states, self.require_release_notes)
        return self.checks_dependents or any(option is not None for option in own)

    def over(self, inherited: "BranchRules") -> "BranchRules":
        if self.exclude_defaults:
            return self
        given = {name: value for name, value in asdict(self).items() if value is not None}
        levels = (*inherited.allowed_security_levels, *self.allowed_security_levels)
        return replace(replace(inherited, **given), allowed_security_levels=levels)


class RepoRules(Section, frozen=True):
    branches: dict[str, BranchRules] = {}


class OrgRules(Section, frozen=True):
    default: dict[str, BranchRules] = {}
    repos: dict[str, RepoRules] = {}


class GitHubPolicy(Section, frozen=True):
    retest_users: tuple[str, ...] = ()
    private_repos: tuple[str, ...] = ()
    # Only these accounts' comments are believed to be Prow's: anyone can type what looks like its verdict.
    bots: tuple[str, ...] = PROW_BOTS
    default: dict[str, BranchRules] = {}
    orgs: dict[str, OrgRules] = {}

    def rules_for(self, org: str, repo: str, branch: str) -> BranchRules:
        rules = BranchRules()
        for level in self._levels(org.lower(), repo.lower()):
            for name in ("*", branch):
                if name in level:
                    rules = level[name].over(rules)
        return rules

    def _levels(self, org: str, repo: str) -> Iterator[dict[str, BranchRules]]:
        yield self.default
        for org_rules in (rules for name, rules in self.orgs.items() if name.lower() == org):
            yield org_rules.default
            yield from (rules.branches for name, rules in org_rules.repos.items() if name.lower() == repo)
