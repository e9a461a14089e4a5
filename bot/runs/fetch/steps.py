"""How each step of a run ended, for a run that has no top-level log."""

from functools import partial

from bot.clients.artifacts import TAIL_SCAN_LIMIT, RunFiles
from bot.formats.ci_operator import BUILD_LOG, StepGraph
from bot.formats.prowjob import Finished, parse_record
from bot.formats.step_folders import STEP_FILES, StepEnding, graph_of, logged_ending, recorded_ending, step_folders
from bot.formats.streams import MEGABYTE
from bot.model.errors import Unavailable, Unreadable
from bot.runs import unread
from bot.runs.fetch.files import FileFetcher
from bot.text.cleaning import decode

MOST_STEPS = 200
END_OF_LOG = 4000


def graph_from_steps(fetcher: FileFetcher) -> StepGraph:
    listed = fetcher.all({unread.LISTING: partial(fetcher.files.find, STEP_FILES)}).get(unread.LISTING, ())
    folders = step_folders(file.path for file in listed)
    if len(folders) > MOST_STEPS:
        fetcher.unread.append(unread.too_many_steps(len(folders) - MOST_STEPS, MOST_STEPS))
    folders = folders[:MOST_STEPS]
    endings = fetcher.all(
        {one: partial(_ending, fetcher.files, one, TAIL_SCAN_LIMIT // len(folders)) for one in folders}
    )
    graph = graph_of(list(endings.values()))
    if endings and not graph.failed:
        fetcher.unread.append(unread.no_failed_step(len(endings)))
    return graph


def _ending(files: RunFiles, folder: str, log_limit: int) -> StepEnding:
    try:
        return recorded_ending(folder, parse_record(files.read(f"{folder}/finished.json", MEGABYTE), Finished))
    except Unavailable:
        raise
    except Unreadable:
        end = files.tail(f"{folder}/{BUILD_LOG}", END_OF_LOG, log_limit)
        return logged_ending(folder, decode(end))
