"""`memhtml serve mcp`"""

from importlib.util import find_spec

import click

from memhtml.cli.command import Command
from memhtml.cli.invocation import current_store
from memhtml.errors import MemhtmlError
from memhtml.shared import installation


@click.command("mcp", cls=Command, examples=["serve mcp --repo ~/memhtml"])
def command() -> None:
    """Speak the Model Context Protocol on stdin and stdout."""
    if not find_spec("mcp"):
        message = "the MCP server needs the mcp extra"
        raise MemhtmlError(message, [installation.command_to_add("mcp")])
    from memhtml.mcp.server import build_server

    build_server(current_store()).run()
