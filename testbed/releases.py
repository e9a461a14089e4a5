"""The release controller's stand-in, with faults."""

from handlers.demo.standins.releases import DemoReleases
from testbed.faults import Faulty


class ReleasesStandIn(Faulty, DemoReleases):
    pass
