"""The docs' examples run, and what they name exists."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import jsonschema
import pytest

from drivemix import Config
from tests.commands import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if re.match("drivemixd? ", line)]


@cache
def output_of(*command):
    return run(*command).stdout


def test_the_offline_jobs_run_as_written(tmp_path):
    for page in ("README.md", "docs/training.md", "docs/replay.md"):
        for command in commands(ROOT / page):
            if command[0] == "drivemix":
                run(*command, cwd=tmp_path)
    written = {path.name for path in tmp_path.iterdir()}
    assert written >= {"model.json", "model.html", "test.html", "events.jsonl", "tests.xml"}


@pages_with("sh")
def test_every_command_and_option_exists(page):
    for program, name, *arguments in commands(page):
        known = re.findall(r"(?<!\w)--?[\w-]+", output_of(program, name, "--help"))
        assert {each for each in arguments if re.fullmatch(r"--?[a-z][\w-]*", each)} <= set(known)


@pages_with("python")
def test_python_examples_run(page, tmp_path):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pages_with("toml")
def test_configuration_examples_are_valid(page):
    for block in blocks(page, "toml"):
        Config.model_validate(tomllib.loads(block))
        jsonschema.validate(tomllib.loads(block), json.loads(output_of("drivemixd", "schema")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
