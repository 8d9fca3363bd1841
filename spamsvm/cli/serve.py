"""spamsvm serve"""

import math
import re
from contextlib import ExitStack
from typing import Any

import click
from click.core import ParameterSource

from spamsvm.cli.configured import configured_by
from spamsvm.cli.options import model_option
from spamsvm.server.limits import Limits

_DEFAULTS = Limits()
_PORT = click.IntRange(0, 65535)
_LOOPBACK = "127.0.0.1"


def _octal_mode(_context: click.Context, _option: click.Parameter, value: str | None) -> int | None:
    if value is not None and not re.fullmatch("0?[0-7]{3}", value):
        raise click.BadParameter("give three octal digits, such as 660")
    return None if value is None else int(value, 8)


def _networks(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> list[Any]:
    from ipaddress import ip_network

    try:
        return [
            ip_network(it, strict=False) for text in given for it in text.replace(",", " ").split()
        ]
    except ValueError:
        raise click.BadParameter("give an address or a network, such as 192.0.2.0/24") from None


@click.command()
@model_option
@configured_by("serve")
@click.option("--socket", metavar="PATH", help="Answer spamd's clients on this Unix socket.")
@click.option("--port", type=_PORT, metavar="N", help="Answer them on this TCP port.")
@click.option("--milter-socket", metavar="PATH", help="Be a milter on this Unix socket.")
@click.option("--milter-port", type=_PORT, metavar="N", help="Be a milter on this TCP port.")
@click.option(
    "--socket-mode",
    metavar="MODE",
    callback=_octal_mode,
    help="Who may use the sockets.  [default: 600, their owner]",
)
@click.option("--host", metavar="ADDRESS", help=f"The ports' address.  [default: {_LOOPBACK}]")
@click.option("--allow-tell", is_flag=True, help="Let clients on this host teach.")
@click.option(
    "--allow-tell-from",
    metavar="NETWORK",
    multiple=True,
    callback=_networks,
    help="Also let these addresses teach, such as 192.0.2.0/24.",
)
@click.option(
    "--trusted-account",
    metavar="NAME",
    multiple=True,
    help="Let this account speak for any user, on the sockets and in the spool, as root can.",
)
@click.option("--lesson-spool", metavar="DIR", help="Learn the lessons left as files in DIR.")
@click.option("--per-user", is_flag=True, help="Let each user's lessons change only their filter.")
@click.option("--history", is_flag=True, help="Record verdicts, for `spamsvm history`.")
@click.option("--sort", is_flag=True, help="Add X-SpamSVM-Folder to ham whose folder is sure.")
@click.option(
    "--headers",
    type=click.Choice(["all", "own"]),
    default="all",
    help="With own, write only X-SpamSVM and leave another filter's verdict alone.",
)
@click.option(
    "--reject-score",
    type=float,
    metavar="X",
    help="Have the milter refuse spam that scores X or more, such as 1.2, for every recipient.",
)
@click.option("--metrics-port", type=_PORT, metavar="N", help="Offer Prometheus metrics here.")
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
def serve(model: str, max_size: int, max_connections: int, timeout: int, **given: Any) -> None:
    """Run as a server, for Postfix, Dovecot, Exim and spamc.

    It speaks the protocol of SpamAssassin's spamd, the milter protocol, or both. It takes up a new
    model by itself, logs a line a message, and stops on SIGTERM.

    \b
    Example:
      spamsvm serve --socket ~/spamsvm.socket --allow-tell
      spamsvm serve --port 783 --milter-port 8894 --per-user --history
    """
    from spamsvm.server import running
    from spamsvm.server.core import Core, Policy
    from spamsvm.server.lessons import spool  # not for --help to pay for
    from spamsvm.server.metrics import metrics_on
    from spamsvm.server.milter import service as milter
    from spamsvm.server.net import listening
    from spamsvm.server.reloading import ServedFilter
    from spamsvm.server.spamd import service as spamd

    _prefer_the_command_line(given)
    _require_clear(given)
    given["allow_tell"] |= bool(given["allow_tell_from"])
    policy = Policy(**{name: given[name] for name in Policy._fields})
    if policy.lesson_spool:
        spool.prepare(policy.lesson_spool)
    can_learn = policy.allow_tell or bool(policy.lesson_spool)
    served = ServedFilter(model, may_be_untrained=can_learn, sorting=given["sort"])
    host, mode = given["host"] or _LOOPBACK, given["socket_mode"]
    with ExitStack() as stack:
        endpoints = []
        for prefix, service in (("", spamd), ("milter_", milter)):
            path, port = given[f"{prefix}socket"], given[f"{prefix}port"]
            if path or port is not None:
                listener = stack.enter_context(
                    listening.on_socket(path, 0o600 if mode is None else mode)
                    if path
                    else listening.on_port(host, port)
                )
                greeting = f"{prefix.replace('_', ' ')}listening on"
                endpoints.append(
                    running.Endpoint(listener, greeting, service.handle, service.refuse)
                )
        metrics = metrics_on(model, host, given["metrics_port"])
        running.run(
            Core(served, Limits(max_size, timeout, max_connections), policy, metrics), endpoints
        )


def _prefer_the_command_line(given: dict[str, Any]) -> None:
    """A --port that was typed replaces the socket of config.toml, and the other way round."""
    source_of = click.get_current_context().get_parameter_source
    for pair in (("socket", "port"), ("milter_socket", "milter_port")):
        if any(source_of(name) is ParameterSource.COMMANDLINE for name in pair):
            given |= {it: None for it in pair if source_of(it) is ParameterSource.DEFAULT_MAP}


def _require_clear(given: dict[str, Any]) -> None:
    has = {name for name, value in given.items() if value not in (None, "", [])}
    spamd, milter = has & {"socket", "port"}, has & {"milter_socket", "milter_port"}
    if not (spamd or milter) or len(spamd) > 1 or len(milter) > 1:
        raise click.UsageError(
            "give --socket PATH or --port N, or --milter-socket PATH or --milter-port N, "
            "or one of each pair"
        )
    source_of = click.get_current_context().get_parameter_source
    for option, needs in (
        ("socket_mode", {"socket", "milter_socket"}),
        ("host", {"port", "milter_port", "metrics_port"}),
        ("allow_tell_from", {"port"}),
        ("reject_score", {"milter_socket", "milter_port"}),
    ):
        is_typed = source_of(option) is ParameterSource.COMMANDLINE
        if option in has and is_typed and not has & needs:
            wanted = " or ".join(f"--{name}" for name in sorted(needs))
            raise click.UsageError(f"give --{option} only with {wanted}".replace("_", "-"))
    if "reject_score" in has and not 0 <= given["reject_score"] < math.inf:
        raise click.UsageError("give --reject-score a score of 0 or more, such as 1.2")
