from pathlib import Path

import bot.features
from bot.engine.feature import Feature
from bot.routing.targets import features


def test_every_folder_is_a_listed_feature_that_offers_something():
    folders = {path.parent.name for path in Path(bot.features.__file__).parent.glob("*/__init__.py")}

    assert folders == set(bot.features.FEATURE_NAMES)
    assert Feature() not in features()
