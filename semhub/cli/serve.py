"""The command that runs the server."""

from semhub.cli.output import HERE, ProjectFolder, opened, say


def serve(
    *, host: str = "127.0.0.1", port: int = 8000, pg_port: int | None = None, project: ProjectFolder = HERE
) -> None:
    """Serve GraphQL, SPARQL, REST and the console, until interrupted.

    Parameters
    ----------
    host
        The address to listen on. The default reaches this machine only.
    port
        The port for HTTP.
    pg_port
        Also answer PostgreSQL clients, on this port.
    """
    from semhub.server import running

    with opened(project) as hub:
        running.serve(hub, host, port, pg_port, say)
