"""The advice on adding an extra suits the tool that installed memhtml."""

import json
import shlex
import sys
from importlib.metadata import requires

import pytest

from memhtml.shared.installation import command_to_add

METADATA = """\
Name: memhtml
Requires-Dist: click>=8
Requires-Dist: numpy>=1 ; extra == 'embed'
Requires-Dist: tokenizers>=1,<2; extra == "embed"
Requires-Dist: mcp>=2,<3 ; extra == 'mcp'
"""
RECEIPT = '[tool]\nrequirements = [{ name = "memhtml", extras = ["embed"] }]\n'
URL = "https://example.com/memhtml.git"


@pytest.fixture
def venv(tmp_path, monkeypatch):
    folder = tmp_path / "venvs" / "memhtml"
    (folder / "memhtml-1.dist-info").mkdir(parents=True)
    (folder / "memhtml-1.dist-info/METADATA").write_text(METADATA)
    monkeypatch.setattr(sys, "prefix", str(folder))
    monkeypatch.syspath_prepend(folder)
    return folder


def advice(extra):
    return shlex.split(command_to_add(extra))


def test_pip_adds_the_packages_of_the_extra_to_this_python(venv):
    assert advice("embed") == [
        sys.executable,
        "-m",
        "pip",
        "install",
        "numpy>=1",
        "tokenizers>=1,<2",
    ]


def test_pipx_injects_them(venv):
    (venv / "pipx_metadata.json").write_text("{}")
    assert advice("mcp") == ["pipx", "inject", "memhtml", "mcp>=2,<3"]


def test_an_environment_of_uv_needs_no_pip(venv):
    (venv / "memhtml-1.dist-info/INSTALLER").write_text("uv\n")
    assert advice("mcp") == ["uv", "pip", "install", "--python", sys.executable, "mcp>=2,<3"]


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///src/memhtml", "dir_info": {}}, " @ file:///src/memhtml"),
        ({"url": URL, "vcs_info": {"vcs": "git"}}, f" @ git+{URL}"),
        ({"url": URL, "vcs_info": {"vcs": "git", "requested_revision": "v1"}}, f" @ git+{URL}@v1"),
        (None, ""),
    ],
)
def test_a_tool_of_uv_keeps_its_source_and_its_other_extras(venv, origin, source):
    (venv / "uv-receipt.toml").write_text(RECEIPT)
    if origin:
        (venv / "memhtml-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    assert advice("mcp") == ["uv", "tool", "install", f"memhtml[embed,mcp]{source}"]


def test_the_real_metadata_names_what_the_server_needs():
    (needed,) = (each for each in requires("memhtml") if each.startswith("mcp"))
    assert needed.startswith(advice("mcp")[-1])
