import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_no_public_class_name_is_defined_twice():
    homes = defaultdict(list)
    for path in (*ROOT.glob("bot/**/*.py"), *ROOT.glob("handlers/**/*.py")):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(path.relative_to(ROOT)))

    assert homes["Report"] == ["bot/model/report.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
