"""Times the triage of a real 16-job payload, and of the next one, with 50 ms added to each upstream call.

The payloads and the server that replays them are in ../shared. The server has a process of its own, so the CPU time
and the memory are the bot's alone. Run it as `python -m benchmarks.payload`.
"""

import multiprocessing
import resource
import sys
import time
from collections import Counter
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from bot.clients.sources import Sources
from bot.config.settings import load_settings
from bot.features.payload.answer import triage_payload
from bot.formats.links import PayloadLink
from bot.store.memory import ProcessMemory

SHARED = Path(__file__).resolve().parents[2] / "shared"
STREAM = "5.0.0-0.nightly"
FIRST, NEXT = f"{STREAM}-2026-07-28-081944", f"{STREAM}-2026-07-28-143554"
LATENCY = 0.05
MOST_SECONDS_TO_CAUSES, MOST_SECONDS_TO_SUSPECTS, MOST_MEGABYTES = 3, 8, 500


def serve(pipe: Connection) -> None:
    """Sends its addresses, and then the calls made since it was last asked."""
    sys.path.insert(0, str(SHARED / "tools"))
    replay = import_module("replay")
    answer = replay.Handler.do_GET

    def delayed(handler: object) -> None:
        time.sleep(LATENCY)
        answer(handler)

    replay.Handler.do_GET = delayed
    server = replay.Replay(SHARED / "data" / "payloads" / NEXT)  # this folder has both payloads
    pipe.send(server.environment())
    while pipe.recv():
        pipe.send(server.calls)
        server.calls = Counter[str]()


def measure(label: str, tag: str, sources: Sources, pipe: Connection) -> list[float]:
    began, cpu = time.monotonic(), time.process_time()
    stages = [
        (time.monotonic() - began, time.process_time() - cpu) for _ in triage_payload(PayloadLink(STREAM, tag), sources)
    ]
    pipe.send(True)
    calls = pipe.recv()
    causes, suspects = (f"{seconds:.1f} s ({used:.1f} s of CPU)" for seconds, used in stages)
    print(f"{label}: causes in {causes}, suspects in {suspects}; {calls.total()} calls {dict(calls)}")
    return [seconds for seconds, _ in stages]


def main() -> int:
    if not (SHARED / "data" / "payloads" / NEXT).is_dir():
        sys.exit("This benchmark needs the payloads in ../shared/data.")
    pipe, far_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(far_end,), daemon=True).start()
    settings, memory = load_settings(pipe.recv()), ProcessMemory()
    causes, suspects = measure(FIRST, FIRST, Sources(settings, memory), pipe)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory: {megabytes:.0f} MB")
    measure("the next payload", NEXT, Sources(settings, memory), pipe)
    measure("the next payload again", NEXT, Sources(settings, memory), pipe)
    measure("the next payload with an empty cache", NEXT, Sources(settings), pipe)
    return int(causes > MOST_SECONDS_TO_CAUSES or suspects > MOST_SECONDS_TO_SUSPECTS or megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
