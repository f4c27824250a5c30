"""The code in the README, the docs and the quick examples runs, and the site builds."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from sklearn import config_context

from skcausal_ling.cli import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?skcausal-ling (.*)", re.MULTILINE)


def text(path):
    return path.read_text(encoding="utf-8")


def needs_data(path):
    return bool(re.search("SKCAUSAL_LING_DATA|fetch_dative", text(path)))


def each(name, paths):
    return pytest.mark.parametrize(name, list(paths), ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    if folder := os.environ.get("SKCAUSAL_LING_DATA"):
        monkeypatch.setenv("SKCAUSAL_LING_DATA", str(Path(folder).resolve()))
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with config_context():
        yield
    plt.close("all")


@each("page", (page for page in PAGES if BLOCK.search(text(page))))
def test_the_code_on_a_page_runs(page, request):
    if needs_data(page):
        request.getfixturevalue("data_dir")
    source, namespace = text(page), {"__name__": "__main__"}
    for block in BLOCK.finditer(source):
        lines_before = "\n" * source.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], str(page), "exec"), namespace)


@each("page", (page for page in PAGES if COMMAND.search(text(page))))
def test_the_commands_on_a_page_have_real_options(page):
    for line in COMMAND.findall(text(page).replace("\\\n", " ")):
        arguments = shlex.split(line, comments=True)
        assert "--help" in arguments or build_parser().parse_args(arguments).command


@each("example", (path for path in sorted(ROOT.glob("examples/*.py")) if not needs_data(path)))
def test_an_example_without_real_data_runs(example, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


def test_the_site_builds_without_warnings(tmp_path):
    pytest.importorskip("myst_parser")
    command = [sys.executable, "-m", "sphinx", "-W", "--keep-going", "-q", ROOT / "docs", tmp_path]
    build = subprocess.run(command, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    reference = text(tmp_path / "api.html")
    for name in ("effects.VariableEffects.summary", "corpus.Corpus", "report.ForestDisplay"):
        assert f'id="skcausal_ling.{name}"' in reference
