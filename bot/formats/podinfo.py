"""What podinfo.json says of a job's pod that the build cluster stopped or never started."""

from msgspec import Struct

POD_INFO = "podinfo.json"
MOST_TROUBLES = 5

# Events that end a pod. Other warnings matter only for a pod that never started.
_FATAL_EVENTS = ("NodeNotReady", "Evicted", "Preempted", "TaintManagerEviction", "OOMKilling", "NodeShutdown")
_OWN_EXITS = ("", "Error", "Completed", "PodInitializing", "ContainerCreating")


class _Said(Struct):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""

    @property
    def line(self) -> str:
        return ": ".join(filter(None, (self.reason, self.message.strip().partition("\n")[0])))


class _State(Struct):
    waiting: _Said | None = None
    running: _Said | None = None
    terminated: _Said | None = None


class _Container(Struct):
    name: str = ""
    state: _State | None = None


class _Status(_Said, rename="camel"):
    conditions: list[_Said] | None = None
    container_statuses: list[_Container] | None = None
    init_container_statuses: list[_Container] | None = None


class _Pod(Struct):
    status: _Status | None = None


class PodInfo(Struct):
    pod: _Pod | None = None
    events: list[_Said] | None = None

    @property
    def troubles(self) -> list[str]:
        """The most direct first. There are none for a pod whose test ran and exited by itself."""
        status = (self.pod and self.pod.status) or _Status()
        containers = [*(status.init_container_statuses or ()), *(status.container_statuses or ())]
        states = {one.name: one.state for one in containers if one.state}
        test = states.get("test", _State())
        if not status.reason and test.terminated and test.terminated.reason in _OWN_EXITS:
            return []
        stopped = ((name, state.terminated or state.waiting) for name, state in states.items())
        has_started = test.running or test.terminated or (not containers and status.reason)
        lines = [
            status.line,
            *(f"Container {name}: {said.line}" for name, said in stopped if said and said.reason not in _OWN_EXITS),
            *(one.line for one in status.conditions or () if (one.type, one.status) == ("DisruptionTarget", "True")),
            *(
                event.line
                for event in reversed(self.events or ())
                if event.reason in _FATAL_EVENTS or (event.type == "Warning" and self.pod and not has_started)
            ),
        ]
        return list(dict.fromkeys(filter(None, lines)))[:MOST_TROUBLES]
