import subprocess
import sys

SLOW_TO_IMPORT = {"dbos", "jira", "matplotlib", "requests", "slack_bolt", "slack_sdk", "sqlalchemy"}


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_analyzing_a_file_offline_imports_nothing_slow(tmp_path):
    log = tmp_path / "build-log.txt"
    log.write_text('error: failed to acquire lease for "aws-quota-slice": resources not found')
    code = f"from handlers.cli.main import main\nassert main(['analyze', {str(log)!r}, '--offline']) == 0"

    assert not imported_by(code) & SLOW_TO_IMPORT


def test_loading_the_features_declarations_does_not_load_the_engine():
    modules = imported_by("from bot.routing.answerers import features\nfeatures()")

    assert "bot.features.digest.feature" in modules
    assert not modules & {"dbos", "matplotlib", "slack_sdk", "sqlalchemy"}
