import doctest
import re
import shutil


def test_the_manuals_examples(project, tmp_path, monkeypatch):
    shutil.copytree(project / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("target"))
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```pycon\n(.*?)```", (project / "docs/python.md").read_text(), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "python.md", None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert results.attempted > 10 and not results.failed


def test_the_example_script(python, project):
    assert "[1. 2. 3.] is of class 0, with probability 0.731\n" in python(project / "examples/model.py")
