import ast
from collections import Counter
from pathlib import Path

import salmark


def test_each_noun_names_one_class():
    """Each task's options module has the same few groups, under the same names."""
    paths = [path for path in Path(salmark.__file__).parent.rglob("*.py") if not path.match("tasks/*/options.py")]
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in paths]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
