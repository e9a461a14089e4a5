"""What a Prow installation is, and which one a link, a job or a repository belongs to."""

import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import msgspec
from msgspec import Struct

from bot.config.section import Section

PathStrategy = Literal["explicit", "single", "legacy"]
BugTracker = Literal["jira", "github"]


class Prow(Section, frozen=True):
    """One installation. New runs go to the first of its `buckets`."""

    name: str
    deck_url: str
    buckets: tuple[str, ...]
    browser_url: str = "https://storage.googleapis.com"
    # Closed buckets, each with the open one in which the same path is tried instead.
    aliases: dict[str, str] = {}
    private_buckets: tuple[str, ...] = ()
    # Where a person can log in to see a closed bucket's runs, and the bucket that holds them all, if one does.
    archive_url: str = ""
    archive_bucket: str = ""
    path_strategy: PathStrategy = "explicit"
    default_org: str = ""
    # As `org/repo`, like `repos`. Both may be written as `repo#123`, from the number in `lowest_pulls` up.
    default_repo: str = ""
    repos: tuple[str, ...] = ()
    lowest_pulls: dict[str, int] = {}
    # Globs for the names of its jobs.
    jobs: tuple[str, ...] = ()
    example_job: str = ""
    sippy: bool = False
    release_controller: bool = False
    ci_search_url: str = ""
    # Where "File a bug" leads: the project of the `[jira]` table, or the issues of the repository that failed.
    bugs: BugTracker = "jira"

    @property
    def default_bucket(self) -> str:
        return self.buckets[0]

    def run_url(self, stored_at: str) -> str:
        """Deck's page for the run at `<bucket>/<path>`."""
        return f"{self.deck_url}/view/gs/{stored_at}"

    def file_url(self, stored_at: str, file: str) -> str:
        return f"{self.browser_url}/{stored_at}/{quote(file)}"

    def repo_of_job(self, job: str) -> str:
        """The `org/repo` that a job tests: the listed one that its name holds, or else the default, if there is one."""
        words = f"-{re.sub('[_.]', '-', job)}-"
        named = (repo for repo in self.repos if f"-{re.sub('[_.]', '-', repo.partition('/')[2])}-" in words)
        return max(named, key=len, default=self.default_repo)

    def repo_in_path(self, folder: str) -> str:
        """The `org/repo` that the folder above a PR's number stands for, or nothing if the layout has no such folder.

        Every layout writes `org_repo`. `single` leaves out the default repository, and `legacy` its organisation too.
        """
        if "_" in folder:
            return folder.replace("_", "/", 1)
        if not folder:
            return "" if self.path_strategy == "explicit" else self.default_repo
        return f"{self.default_repo.partition('/')[0]}/{folder}" if self.path_strategy == "legacy" else ""


class Prows(Struct, frozen=True):
    """The installations that one bot serves. The first is the default, and no bucket belongs to two."""

    prows: tuple[Prow, ...]

    @property
    def default(self) -> Prow:
        return self.prows[0]

    def pick(self, bucket: str = "", job: str = "", deck: str = "") -> Prow:
        """The installation that the surest of these clues points at, or else the default. `deck` is a host."""
        return self.of_bucket(bucket) or self.of_deck(deck) or self.of_job(job) or self.default

    def of_run(self, stored_at: str) -> Prow:
        """The installation of a path that ends in `<job>/<id>`. A copy on disk may have the bucket anywhere above."""
        *above, job, _ = ["", "", *stored_at.split("/")]
        return next(filter(None, map(self.of_bucket, reversed(above))), None) or self.pick(job=job)

    def of_bucket(self, bucket: str) -> Prow | None:
        bucket = self.aliases.get(bucket, bucket)
        return next((prow for prow in self.prows if bucket in prow.buckets), None)

    def of_deck(self, host: str) -> Prow | None:
        return next((prow for prow in self.prows if host and prow.deck_url.lower().split("/")[2:3] == [host]), None)

    def of_job(self, job: str) -> Prow | None:
        """The installation with the longest glob that fits the name."""
        fitting = [(len(glob), prow) for prow in self.prows for glob in prow.jobs if fnmatchcase(job, glob)]
        return max(fitting, key=lambda fit: fit[0])[1] if fitting else None

    def of_repo(self, repo: str) -> Prow:
        """The installation that lists an `org/repo`, or else one of its organisation, or else the default."""
        listed = [(name.lower(), prow) for prow in self.prows for name in (prow.default_repo, *prow.repos)]
        listed += [(f"{prow.default_org}/", prow) for prow in self.prows]
        org = f"{repo.partition('/')[0]}/".lower()
        same_org = next((prow for name, prow in listed if name.startswith(org)), self.default)
        return next((prow for name, prow in listed if name == repo.lower()), same_org)

    def org_of(self, repo: str, pull: int) -> str:
        """The organisation that `repo#pull` means: that of a listed repository, or else the default one."""
        for prow in self.prows:
            for listed in (prow.default_repo, *prow.repos):
                org, _, name = listed.partition("/")
                if name.lower() == repo.lower() and pull >= prow.lowest_pulls.get(listed, 0):
                    return org
        return next((prow.default_org for prow in self.prows if prow.default_org), OPENSHIFT.default_org)

    @property
    def aliases(self) -> dict[str, str]:
        return {closed: opened for prow in reversed(self.prows) for closed, opened in prow.aliases.items()}

    def is_private(self, bucket: str) -> bool:
        return any(bucket in prow.private_buckets for prow in self.prows)


BUILT_IN = msgspec.convert(tomllib.loads(Path(__file__).with_name("prows.toml").read_text("utf-8")), Prows)
OPENSHIFT = BUILT_IN.default
PUBLIC_BUCKET = OPENSHIFT.default_bucket
