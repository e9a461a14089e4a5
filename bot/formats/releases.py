"""What the release controller says of streams, payloads and the changes between two payloads."""

from datetime import UTC, datetime

from msgspec import Struct, field

from bot.formats.links import PayloadLink, PullLink, parse_link
from bot.formats.payload_names import is_okd

FINISHED = ("Accepted", "Rejected")
# A payload in another phase is being built, or could not be.
TESTED = (*FINISHED, "Ready")


class StreamTag(Struct, frozen=True):
    name: str
    phase: str = ""


class PayloadJob(Struct, frozen=True):
    """`state` is Succeeded, Failed or Pending. `earlier` are the links of earlier attempts, oldest first."""

    state: str = ""
    url: str = ""
    earlier: tuple[str, ...] | None = field(name="previousAttemptURLs", default=None)


class PayloadResults(Struct, frozen=True, rename="camel"):
    blocking_jobs: dict[str, PayloadJob] | None = None
    informing_jobs: dict[str, PayloadJob] | None = None


class Payload(Struct, frozen=True):
    """Jobs are listed by their short names, which are not Prow's."""

    name: str
    phase: str = ""
    results: PayloadResults | None = None

    @property
    def blocking(self) -> dict[str, PayloadJob]:
        return (self.results and self.results.blocking_jobs) or {}

    @property
    def informing(self) -> dict[str, PayloadJob]:
        return (self.results and self.results.informing_jobs) or {}

    def blocking_in(self, state: str) -> list[str]:
        return [name for name, job in self.blocking.items() if job.state == state]


class PayloadComponent(Struct, frozen=True):
    """`before` is set if the version changed."""

    name: str = ""
    version: str = ""
    before: str = field(name="from", default="")


class ImageCommit(Struct, frozen=True):
    subject: str = ""
    url: str = field(name="pullURL", default="")


class ChangedImage(Struct, frozen=True):
    """`name` may list several images, separated by commas."""

    name: str = ""
    commits: tuple[ImageCommit, ...] | None = None


class ChangelogEnd(Struct, frozen=True):
    name: str = ""


class AddedPull(Struct, frozen=True):
    """`repo` is `org/repo`."""

    repo: str
    number: int
    title: str
    images: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.repo}#{self.number}"


class Changelog(Struct, frozen=True, rename="camel"):
    start: ChangelogEnd = field(name="from", default=ChangelogEnd())
    components: tuple[PayloadComponent, ...] | None = None
    updated_images: tuple[ChangedImage, ...] | None = None
    new_images: tuple[ChangedImage, ...] | None = None

    @property
    def pulls(self) -> list[AddedPull]:
        """Each PR once, with all the images that are built from it."""
        found: dict[PullLink, AddedPull] = {}
        for image in (*(self.updated_images or ()), *(self.new_images or ())):
            names = tuple(name.strip() for name in image.name.split(","))
            for commit in image.commits or ():
                if isinstance(link := parse_link(commit.url), PullLink):
                    images = (*found[link].images, *names) if link in found else names
                    found[link] = AddedPull(f"{link.org}/{link.repo}", link.number, commit.subject, images)
        return list(found.values())


def cut_at(tag: str) -> float | None:
    """The Unix time in a tag's name."""
    try:
        return datetime.strptime(tag[-17:], "%Y-%m-%d-%H%M%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None


def controller_url(stream: str) -> str:
    """The public controller that builds a stream."""
    product = "origin" if is_okd(stream) else "ocp"
    return f"https://{PayloadLink(stream).architecture}.{product}.releases.ci.openshift.org"
