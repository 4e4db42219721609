"""The manual's examples print what it shows, its links lead somewhere, and its flags exist."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import chain

import pytest

from cascade_cli.cli.app import build
from tests.files import ROOT, SAMPLES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks_of(page):
    """Each shell block, as the arguments of its cascade commands."""
    for block in re.findall(r"^```(?:sh|bash|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        commands = re.findall(r"(?:^|\$ |\| |/bin/)cascade ([^|>\n]*)", block.replace("\\\n", " "), re.M)
        yield [shlex.split(command, comments=True) for command in commands]


def steps_of(page):
    """Each command that needs no network and no install, with the lines that the page shows under it."""
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        block = block.replace("\\\n", " ")
        if kind == "console" and "https://shop.example" not in block:
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                command, *shown = step.splitlines()
                yield command, shown
        elif "sample_pages" in block and ".venv" not in block:
            yield from ((command, []) for command in block.splitlines())


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.skipif(not (shutil.which("sh") and shutil.which("git")), reason="needs sh and git")
@pytest.mark.parametrize("page", [page for page in PAGES if any(steps_of(page))], ids=lambda page: page.name)
def test_examples_print_what_the_manual_shows(cascade, tmp_path, monkeypatch, page):
    """The manual may leave lines out, and cut one short with three dots."""
    shutil.copytree(SAMPLES, tmp_path / "sample_pages")
    if page.name != "tutorial.md":  # which starts in a folder of its own
        shutil.copytree(ROOT / "maps", tmp_path / "maps")
    (tmp_path / "gitconfig").write_text("[user]\nname = Reader\nemail = reader@shop.example\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("PYTHON", sys.executable)
    for command, shown in steps_of(page):
        if re.fullmatch(r"cascade [^|>]*", command):
            words = shlex.split(command)[1:]
            found = (sorted(tmp_path.glob(word)) if "*" in word else [word] for word in words)
            done = cascade(*chain.from_iterable(found))
        else:
            script = f'python() {{ "$PYTHON" "$@"; }}; cascade() {{ python -m cascade_cli "$@"; }}; {command}'
            done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8")
            assert done.returncode == 0, done.stderr
        printed = [squeezed(line) for line in (done.stdout + done.stderr).splitlines()]
        for line in map(squeezed, shown):
            is_cut = line.endswith("...")
            assert any(each.startswith(line[:-3]) if is_cut else each == line for each in printed), (
                f"{command}\ndoes not print\n{line}\nbut\n{done.stdout}{done.stderr}"
            )


@each_page
def test_examples_use_flags_that_exist(page):
    commands = build().commands
    for name, *args in (args for block in blocks_of(page) for args in block):
        known = {flag for option in commands[name].params for flag in option.opts}
        assert {arg.partition("=")[0] for arg in args if re.match(r"--?[a-zA-Z]", arg)} <= known | {"--help"}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        ]


def test_every_help_has_an_example():
    for name, command in build().commands.items():
        assert f"cascade {name} " in command.help.partition("Example:")[2]


def test_the_changelog_starts_with_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[0] == version
