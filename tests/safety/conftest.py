from tests.index.ci import *
from tests.running_bot import *
