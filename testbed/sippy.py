"""Sippy's stand-in, with faults."""

from handlers.demo.standins.sippy import DemoSippy
from testbed.faults import Faulty


class SippyStandIn(Faulty, DemoSippy):
    pass
