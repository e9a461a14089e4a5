from tests.running_bot import *
