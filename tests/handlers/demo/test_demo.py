import re
import subprocess
from pathlib import Path

from benchmarks.rig import PROGRAM


def test_the_demo_plays_everything_and_leaves_nothing_behind(tmp_path):
    done = subprocess.run(
        [PROGRAM, "demo"], cwd=tmp_path, capture_output=True, text=True, env={"HOME": str(Path.home())}
    )
    shown = " ".join(re.sub("[│•>]", "", done.stdout).split())

    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert '"level"' not in done.stderr
    assert "are samples" in shown
    assert "Next: /test e2e-aws-ovn" in shown
    assert "Still failing. 5 of 12 runs" in shown
    assert "*Probably a duplicate of OCPBUGS-4 (New).*" in shown
    assert "*A real regression.* 7 of 40 runs failed" in shown
    assert "Probably sample-org/sample-tests#310: it added widget-tests-ext.gz" in shown
    assert "@ci-triage why? ╭─ in the same thread" in shown
    assert "Known issue OCPBUGS-3 (POST)" in shown.partition("another team's job")[2]
    assert "as a baseline" in shown
    assert "3 runs of 1 job on 3 PRs" in shown.partition("nobody asks")[2]
