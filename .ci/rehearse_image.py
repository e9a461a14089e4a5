"""Follows the Dockerfile in a clean folder, since CI has no container engine, and starts the result as OpenShift would.

Its COPY and RUN steps are carried out with their paths moved below the folder. The source is then deleted, and the
installed wheel runs under an arbitrary UID in group 0 that can write only to /data and /tmp.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(CHECKOUT))

from benchmarks.rig import Rig, free_port, is_ready, send, wait_until  # noqa: E402
from handlers.demo import sample_runs  # noqa: E402
from testbed.slack_requests import CHANNEL, command  # noqa: E402

ARBITRARY_UID = 54_321


def build(root: Path) -> tuple[list[str], list[str], dict[str, str]]:
    """The image's entry point, command and environment."""
    # The interpreter is copied because the arbitrary user may not be able to reach the one that runs this script.
    shutil.copytree(sys.base_prefix, root / "python", symlinks=True, ignore=shutil.ignore_patterns("site-packages"))
    base = {"PATH": f"{root}/python/bin:/usr/bin:/bin", "LD_LIBRARY_PATH": f"{root}/python/lib"}
    settings: dict[str, Any] = {"ENV": dict(base)}
    for instruction in re.findall(r"(?m)^[A-Z]+ .*", (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ")):
        word, _, rest = re.sub(r"/(opt|data|src|tmp)\b", rf"{root}/\1", instruction).partition(" ")
        if word == "WORKDIR":
            settings.setdefault(word, Path(rest)).mkdir(exist_ok=True)
        elif word == "COPY" and not rest.startswith("--from"):
            *sources, target = rest.split()
            subprocess.run(["cp", "-r", *(CHECKOUT / s for s in sources), settings["WORKDIR"] / target], check=True)
        elif word == "RUN":
            subprocess.run(rest, shell=True, check=True, cwd=settings["WORKDIR"], env=os.environ | base)
        elif word == "ENV":
            settings[word] |= dict(pair.replace("$PATH", base["PATH"]).split("=", 1) for pair in shlex.split(rest))
        elif word in ("ENTRYPOINT", "CMD"):
            settings[word] = json.loads(rest)
    shutil.rmtree(root / "src")
    return settings["ENTRYPOINT"], settings["CMD"], settings["ENV"]


def main() -> None:
    if os.getuid():
        sys.exit("Run this as root: it must change to another user.")
    with tempfile.TemporaryDirectory() as folder, Rig() as rig:
        root = Path(folder)
        root.chmod(0o755)
        program, arguments, environment = build(root)
        (root / "tmp").mkdir()
        (root / "tmp").chmod(0o1777)
        services = {k: v for k, v in rig.environment.items() if k not in ("DATABASE_URL", "CI_TRIAGE_CONFIG")}
        as_pod: dict[str, Any] = {"user": ARBITRARY_UID, "group": 0, "extra_groups": [], "cwd": root / "data"}
        as_pod["env"] = environment | services | {"TMPDIR": f"{root}/tmp"}

        link = sample_runs.put_run(rig.gcs, 7, 1_780_000_000, sample_runs.node_outage(1_780_000_000))
        for call, expected in ((["demo"], "as a baseline"), (["analyze", link], sample_runs.NODE)):
            if expected not in subprocess.check_output([*program, *call], text=True, **as_pod):
                sys.exit(f"The installed `{call[0]}` did not print {expected!r}.")

        port = free_port()
        url, local = f"http://127.0.0.1:{port}", {"0.0.0.0": "127.0.0.1", "8080": str(port)}
        with subprocess.Popen([*program, *(local.get(word, word) for word in arguments)], **as_pod) as bot:
            try:
                wait_until(lambda: is_ready(url))
                send(url, command(rig.slack, link))
                wait_until(lambda: rig.slack.posted(CHANNEL) and rig.slack.uploads)
            finally:
                bot.terminate()
        if bot.returncode:
            sys.exit(f"The bot ended with status {bot.returncode}.")
    print("The Dockerfile's steps give a bot that works under an arbitrary UID.")


if __name__ == "__main__":
    main()
