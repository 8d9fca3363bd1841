"""spamsvm serve"""

import re

import click

from spamsvm.cli.options import model_option
from spamsvm.server import listening
from spamsvm.server.limits import Limits

_DEFAULTS = Limits()


def _octal_mode(_context: click.Context, _option: click.Parameter, value: str | None) -> int | None:
    if value is not None and not re.fullmatch("0?[0-7]{3}", value):
        raise click.BadParameter("give three octal digits, such as 660")
    return None if value is None else int(value, 8)


@click.command()
@model_option
@click.option("--socket", "path", metavar="PATH", help="Listen on this Unix socket.")
@click.option(
    "--socket-mode",
    metavar="MODE",
    callback=_octal_mode,
    help="Who may use the socket.  [default: 600, its owner]",
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen on this TCP port.")
@click.option("--host", metavar="ADDRESS", help="The port's address.  [default: 127.0.0.1]")
@click.option("--allow-tell", is_flag=True, help="Let every client teach the model.")
@click.option(
    "--max-size",
    type=click.IntRange(1),
    default=_DEFAULTS.message_bytes,
    show_default=True,
    metavar="BYTES",
    help="The largest message.",
)
@click.option(
    "--max-connections",
    type=click.IntRange(1),
    default=_DEFAULTS.connections,
    show_default=True,
    metavar="N",
    help="How many clients are served at once.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86400),
    default=_DEFAULTS.seconds,
    show_default=True,
    metavar="SECONDS",
    help="The time to send a request, and again to take the reply.",
)
def serve(
    model: str,
    path: str | None,
    socket_mode: int | None,
    port: int | None,
    host: str | None,
    allow_tell: bool,
    max_size: int,
    max_connections: int,
    timeout: int,
) -> None:
    """Answer spamc, Exim and other clients of SpamAssassin's spamd.

    It takes up a new model by itself, logs a line a message, and stops on SIGTERM.

    \b
    Example:
      spamsvm serve --socket ~/spamsvm.socket --allow-tell
    """
    from spamsvm.server.reloading import LatestModel  # not for --help to pay for
    from spamsvm.server.running import run

    if path and port is None and host is None:
        place = listening.on_socket(path, 0o600 if socket_mode is None else socket_mode)
    elif port is not None and path is None and socket_mode is None:
        place = listening.on_port(host or "127.0.0.1", port)
    else:
        raise click.UsageError("give either --socket PATH [--socket-mode] or --port N [--host]")
    latest = LatestModel(model, may_be_untrained=allow_tell)
    with place as listener:
        run(listener, latest, Limits(max_size, timeout, max_connections), allow_tell=allow_tell)
