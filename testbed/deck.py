"""The Deck stand-in, with faults."""

from handlers.demo.standins.deck import DemoDeck
from testbed.faults import Faulty


class DeckStandIn(Faulty, DemoDeck):
    pass
