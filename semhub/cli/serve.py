"""The command that runs the server."""

from pathlib import Path

from semhub.cli.output import HERE, Flag, ProjectFolder, opened, say
from semhub.model.access import Role
from semhub.model.progress import silent

FIRST_USER = "admin"


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    pg_port: int | None = None,
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
    behind_proxy: Flag = False,
    log_requests: Flag = False,
    project: ProjectFolder = HERE,
) -> None:
    """Serve GraphQL, SPARQL, REST and the console, until interrupted.

    Parameters
    ----------
    host
        The address to listen on. The default reaches this machine only; any other needs TLS.
    port
        The port for HTTP.
    pg_port
        Also answer PostgreSQL clients, on this port.
    tls_cert
        Encrypt both ports with this certificate, as PEM.
    tls_key
        The certificate's key, if it is in a file of its own.
    behind_proxy
        A proxy in front provides TLS, and nothing else can reach this address.
    log_requests
        Log every request, and not only those that fail on the server's side.
    """
    from semhub.cli.forwarding.server import taking_commands
    from semhub.server import running
    from semhub.server.exposure import Encryption
    from semhub.server.memory import frugal_heap

    encryption = Encryption(tls_cert, tls_key, behind_proxy)
    encryption.check(host)
    with (
        frugal_heap(),
        opened(project) as opening,
        taking_commands(hub := opening.acting_as(opening.principal, silent)),
    ):

        def announce(address: str) -> None:
            # Only now, so that a server that cannot start does not use up the one showing.
            if not hub.users():
                say(
                    f"There was no user, so {FIRST_USER} has been added. This is its secret, shown only once:"
                )
                print(hub.add_user(FIRST_USER, Role.ADMIN, pii=True), flush=True)
            say(address)

        running.serve(hub, host, port, pg_port, announce, encryption=encryption, log_requests=log_requests)
