"""The code in the README, the docs and the quick examples runs, and the site builds."""

import gzip
import os
import re
import runpy
import shlex
import shutil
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


@pytest.fixture
def texts(data_dir):
    """A folder of plain text for the tutorial: a third of its corpus, without the annotation."""
    if not pytest.importorskip("spacy").util.is_package("en_core_web_sm"):
        pytest.skip("en_core_web_sm is not installed")
    Path("texts").mkdir()
    for path in sorted((data_dir / "corpora" / "en_gum").glob("*.conllu.gz"))[::3]:
        sentences = re.findall(r"^# text = (.*)", gzip.decompress(path.read_bytes()).decode(), re.M)
        Path("texts", path.name.split(".")[0] + ".txt").write_text("\n\n".join(sentences), "utf-8")


@each("page", (page for page in PAGES if BLOCK.search(text(page))))
def test_the_code_on_a_page_runs(page, request):
    if needs_data(page):
        request.getfixturevalue("data_dir")
    if 'parse("texts/"' in "".join(BLOCK.findall(text(page))):
        request.getfixturevalue("texts")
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
    pytest.importorskip("sphinx_gallery")
    # The gallery writes into its source folder. Its examples are run by the test above.
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("auto_*", "_build"))
    options = ["-W", "--keep-going", "-q", "-D", "plot_gallery=0"]
    command = [sys.executable, "-m", "sphinx", *options, "docs", "site"]
    build = subprocess.run(command, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    reference = text(tmp_path / "site" / "api.html")
    assert "rating_experiment" in text(tmp_path / "site" / "auto_examples" / "index.html")
    for name in ("effects.VariableEffects.summary", "corpus.Corpus", "study.explain"):
        assert f'id="skcausal_ling.{name}"' in reference
