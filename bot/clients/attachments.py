"""Downloads an attachment. The token goes to the configured service's own host and nowhere else."""

import base64
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests

from bot.clients.http import Http, stored_bytes
from bot.clients.retry import Transient
from bot.clients.sources import Sources
from bot.formats.attachments import Attachment
from bot.formats.streams import content, too_large
from bot.model.errors import Denied, Unreadable


def download(attachment: Attachment, target: Path, limit: int, sources: Sources) -> None:
    """Gzip is removed, and `limit` is in bytes, both before and after that."""
    if attachment.size > limit:
        raise too_large(limit)
    is_slack = attachment.service == "Slack"
    http, path = _in_slack(attachment, sources) if is_slack else _in_jira(attachment, sources)

    def save(response: requests.Response) -> None:
        if response.headers.get("Content-Type", "").startswith("text/html") and "html" not in attachment.media_type:
            advice = "; the Slack app needs the files:read scope" if is_slack else ""
            raise Denied(f"{attachment.service} sent a login page in its place{advice}.")
        with target.open("wb") as file:
            file.writelines(content(stored_bytes(response), limit))
        if "Content-Encoding" not in response.headers and response.raw.tell() < attachment.size:
            raise Transient("the download was cut short")

    http.fetch(path, save, may_pause=False)


def _in_slack(attachment: Attachment, sources: Sources) -> tuple[Http, str]:
    """Slack's files are at `files.` and its API's host. A proxy may serve both from one."""
    api = urlsplit(sources.settings.slack_api_url)
    for origin in (f"{api.scheme}://files.{api.netloc}", f"{api.scheme}://{api.netloc}"):
        if attachment.place.startswith(f"{origin}/files-pri/"):
            headers = {"Authorization": f"Bearer {sources.settings.slack_bot_token}"}
            return Http("Slack", origin, sources.retry, headers), attachment.place.removeprefix(origin)
    raise Unreadable("it is not on Slack's own file host; upload the file itself")


def _in_jira(attachment: Attachment, sources: Sources) -> tuple[Http, str]:
    """The address is made from the id. Cloud would redirect to another host unless told not to."""
    settings, file_id = sources.settings, quote(attachment.place, safe="")
    login = base64.b64encode(f"{settings.jira_email}:{settings.jira_token}".encode()).decode()
    headers = {"Authorization": f"Basic {login}" if settings.jira_email else f"Bearer {settings.jira_token}"}
    if sources.jira.cloud:
        path = f"/rest/api/2/attachment/content/{file_id}?redirect=false"
    else:
        path = f"/secure/attachment/{file_id}/{quote(attachment.name, safe='')}"
    return Http("Jira", settings.jira_url, sources.retry, headers), path
