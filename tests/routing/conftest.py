import pytest

from handlers.demo.standins.jira import TOKEN
from handlers.demo.standins.server import HttpAnswer
from handlers.demo.standins.slack import BOT_TOKEN
from tests.running_bot import *


def serving(standin, token_is_right):
    """Makes the stand-in serve the paths that are put in the returned dictionary."""
    files, answer = {}, standin.answer

    def with_files(call):
        if (file := files.get(call.path)) is None:
            return answer(call)
        if not token_is_right(call):
            return HttpAnswer(302, headers={"Location": "/login"})
        return file if isinstance(file, HttpAnswer) else HttpAnswer(200, file)

    standin.answer = with_files
    return files


@pytest.fixture
def slack_file(slack):
    """Uploads bytes, or an HttpAnswer to send in their place, and gives the entry for a message's `files`."""
    files = serving(slack, lambda call: call.headers["Authorization"] == f"Bearer {BOT_TOKEN}")

    def upload(name, data, **listed):
        files[path := f"/files-pri/T0-F{len(files)}/download/{name}"] = data
        size = len(data) if isinstance(data, bytes) else 1
        return {"name": name, "size": size, "mimetype": "text/plain", "url_private": slack.url + path, **listed}

    return upload


@pytest.fixture
def jira_file(jira):
    def token_is_right(call):
        if jira.cloud:  # without this parameter, Cloud redirects to its media host
            return call.query.get("redirect") == "false" and call.headers["Authorization"].startswith("Basic ")
        return call.headers["Authorization"] == f"Bearer {TOKEN}"

    files = serving(jira, token_is_right)

    def upload(name, data, **listed):
        number = str(len(files) + 1)
        cloud = f"/ex/jira/sample/rest/api/2/attachment/content/{number}"
        files[cloud if jira.cloud else f"/secure/attachment/{number}/{name}"] = data
        return {"id": number, "filename": name, "size": len(data), "mimeType": "text/plain", **listed}

    return upload
