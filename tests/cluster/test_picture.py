import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from bot.model.timeline import Row, Timeline
from bot.render.timeline import COLOURS, timeline_png
from tests.cluster.samples import START, TEST, down, not_ready, operator, passing, ran, written


def columns(png, kind):
    """Where a colour is drawn, from left to right."""
    pixels = imread(io.BytesIO(png))[:, :, :3]
    return (abs(pixels - to_rgb(COLOURS[kind])).max(axis=2) < 0.002).any(axis=0).nonzero()[0]


def test_the_command_line_draws_bars_to_scale(cli, tmp_path):
    text = written([*passing(), ran(TEST, 1000, 100), not_ready(1050, 50)])
    assert cli("analyze", "-", "--timeline", tmp_path / "t.png", stdin=text).status == 0
    test, node = (columns((tmp_path / "t.png").read_bytes(), kind) for kind in ("test", "node"))
    assert (node[0], node[-1]) == pytest.approx(((test[0] + test[-1]) / 2, test[-1]), abs=2)


def test_a_busy_window_keeps_the_rows_that_matter(intervals):
    busy = [*(operator(f"op-{n}", 1010, 20) for n in range(30)), *(down(f"api-{n}", 1010, 20) for n in range(20))]
    timeline = intervals(*passing(), *(ran(f"t{n}", 1000 + n) for n in range(40)), not_ready(1020, 30), *busy)[
        "timeline"
    ]
    kinds = [row["kind"] for row in timeline["rows"]]
    assert (len(kinds), kinds[:6], timeline["rows"][4]["label"]) == (15, [*["test"] * 5, "node"], "36 more tests")
    assert {"operator", "disruption"} <= set(kinds)
    assert timeline["start"] < START + 1000 < START + 1099 < timeline["end"] < START + 1300


@pytest.mark.filterwarnings("error")
def test_odd_labels_and_threads():
    rows = (Row("$\\frac{$ 試験 " + "x" * 500, "test", ((START, START),), "$x^$"), Row("", "new kind", ()))
    timelines = [Timeline("$^$", START, START, rows), Timeline("No rows", START, START + 1e7, ())] * 2
    with ThreadPoolExecutor(4) as pool:
        images = list(pool.map(timeline_png, timelines))
    assert images[:2] == images[2:]
    assert len(columns(images[0], "test"))
