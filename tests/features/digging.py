"""A sample run with many files, and a way to talk in a verdict's thread."""

import gzip

from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, mention
from tests.runs import samples as s

STEP = "artifacts/e2e-aws/openshift-e2e-test"
EXTRA = "artifacts/e2e-aws/gather-extra/artifacts"
ETCD_LOG = f"{EXTRA}/pods/openshift-etcd_etcd-0_etcd.log"
MUST_GATHER = "artifacts/e2e-aws/gather-must-gather/artifacts/must-gather.tar"
INSTALLER_LOG = "artifacts/e2e-aws/ipi-install-install/artifacts/.openshift_install-1790000000.log"
TEST = "[sig-apps] a widget's routes reach its pods [Suite:openshift/conformance/parallel]"
ERROR = 'Get "https://widget.example.com/ready": dial tcp 10.0.0.4:443: connect: connection refused'
STACK = "\n".join(
    f"widget/test/e2e.step{n}()\n\t/go/src/github.com/openshift/widget/test/e2e/routes.go:{n}0 +0x1d"
    for n in range(1, 40)
)


def busy_run(**more):
    return s.failed_tests({TEST: f"{ERROR}\n{STACK}"}) | {
        f"{STEP}/build-log.txt": "starting\n\x1b[31mprobe 1\x1b[0m: Connection  Refused\nerror: 1 fail, 90 pass\n",
        ETCD_LOG: "".join(f"12:00:{n:02d} peer 10.0.0.{n}: connection refused\n" for n in range(30)),
        f"{EXTRA}/nodes/node-a/journal": gzip.compress(b"kubelet: the disk is under pressure\n"),
        f"{EXTRA}/events.json": '{"items": [{"message": "Back-off pulling image \\"widget\\""}]}',
        MUST_GATHER: b"\0connection refused",
        INSTALLER_LOG: "level=info msg=Install complete!",
        **more,
    }


def in_folder(folder, files):
    for name, body in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body.encode() if isinstance(body, str) else body)
    return folder


class Thread:
    """The thread of the bot's answer to a command, or of someone's message."""

    def __init__(self, bot, slack, command="", root=None):
        self._bot, self._slack = bot, slack
        if command:
            bot.ask(command)
        self.root = root or slack.posted(CHANNEL)[-1]

    @property
    def posts(self):
        return self._slack.posted(CHANNEL, self.root)

    def say(self, text):
        """The words of all that the bot answers, though Slack delivers the mention twice."""
        before = len(self.posts)
        event = mention(self._slack.say(CHANNEL, f"<@U0BOT> {text}", thread_ts=self.root["ts"]))
        self._bot.send(event)
        self._bot.send(event)
        return "\n".join(map(words_of, self.posts[before:]))
