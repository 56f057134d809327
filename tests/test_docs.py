"""The manual's links lead somewhere, and its commands run."""

import re
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from nvexplorer.cli import COMMANDS, main
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.systems import systems

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Commands that read a file of the user's own are run by the tests of their readers.
OWN_FILES = re.compile(r"\.(txt|log|json)\b")


def commands():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(rf"^nvexplorer ((?:{'|'.join(COMMANDS)}) [^#\n]*)", manual, re.MULTILINE)
    return sorted({line.strip() for line in lines if not OWN_FILES.search(line)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_exist(page):
    for target in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page_and_the_gallery_every_system():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []
    assert re.findall(r"<br>`(.*?)`", (ROOT / "docs" / "systems.md").read_text("utf-8")) == [
        own.id for own in systems()
    ]


def test_the_glossary_is_that_of_the_window():
    page = (ROOT / "docs" / "glossary.md").read_text("utf-8")
    terms = tomllib.loads((ROOT / "resources" / "glossary.toml").read_text("utf-8"))
    listed = re.findall(r"^\*\*(.*)\.\*\* (.*)", page, re.MULTILINE)
    assert dict(listed) == terms, "Run `python -m docs.make_pictures glossary`."


def test_the_pages_that_the_code_names_exist():
    sources = [path for folder in ("nvexplorer", "resources", "packaging") for path in (ROOT / folder).rglob("*")]
    text = "".join(path.read_text("utf-8") for path in sources if path.suffix in (".py", ".toml"))
    assert [name for name in re.findall(r"docs/[\w-]+\.md", text) if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("line", commands())
def test_a_command_of_the_manual_runs(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    briefly = ["--seconds", "1"] if line.endswith((".gif", ".mp4")) else []
    assert main([*shlex.split(line), *briefly]) == 0


def test_the_options_that_the_manual_names_exist(capsys):
    for command in COMMANDS:
        with suppress(SystemExit):
            main([command, "--help"])
    of_other_tools = {"--held-out", "--write", "--self-test", "--showtopo"}
    named = {option for page in PAGES for option in re.findall(r"[` ](--[a-z-]+\b)(?!-)", page.read_text("utf-8"))}
    assert named - set(re.findall(r"--[\w-]+", capsys.readouterr().out)) == of_other_tools


def test_the_formats_examples_of_a_cluster_and_of_slides_open():
    page = (ROOT / "docs" / "file-format.md").read_text("utf-8")
    cluster, talk = (
        parse_document(f'{{"format": "nvexplorer", "version": 2, {keys}}}'.encode())
        for keys in re.findall(r'```\n(".*?)```', page, re.DOTALL)
    )
    assert (len(cluster.topology.gpus), cluster.topology.device("nic77").down) == (16 * 8, True)
    assert [len(slide.lives) for slide in talk.slides] == [0, 1, 2]
