"""An import-linter contract that takes its layers from the list of features, and allows no folder outside it."""

from importlinter.contracts.layers import LayersContract

from bot.features import FEATURE_NAMES


class FeatureOrder(LayersContract):
    def __init__(self, name, session_options, contract_options):
        layers = {"containers": ["bot.features"], "layers": FEATURE_NAMES, "exhaustive": "true"}
        super().__init__(name, session_options, contract_options | layers)
