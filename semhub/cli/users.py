"""The commands that manage users. They need no store, so they also work beside a running server."""

from cyclopts import App

from semhub.cli.output import HERE, ProjectFolder, print_table, say
from semhub.hub.users.user_file import UserFile
from semhub.model.access import Principal, Role

app = App(name="user", help="Add, list and revoke the users of the server.")


@app.command
def add(name: str, /, *, role: Role, pii: bool = False, project: ProjectFolder = HERE) -> None:
    """Add a user, and print the secret.

    Parameters
    ----------
    name
        The name that decisions will carry.
    role
        Each role may do all that the ones before it may.
    pii
        Let the user read properties that a model marks as personal data.
    """
    print(UserFile(project).add(Principal(name, role, pii)))
    say(f"That is the secret of {name}. It is not stored, and cannot be shown again.")


@app.command(name="list")
def list_users(*, project: ProjectFolder = HERE) -> None:
    """List the users."""
    users = UserFile(project).users()
    print_table(
        ["name", "role", "pii"], [(user.name, user.role, "yes" if user.cleared else "no") for user in users]
    )


@app.command
def revoke(name: str, /, *, project: ProjectFolder = HERE) -> None:
    """Revoke a user's secret, at once.

    Parameters
    ----------
    name
        The user.
    """
    UserFile(project).revoke(name)
    say(f"{name} is revoked.")
