"""pg-mimic's connection, with the hub's users, bounded messages, and rows sent as they are encoded."""

import asyncio
from collections.abc import Sequence
from typing import Any

from pg_mimic import PgError, messages
from pg_mimic.connection import Connection
from pg_mimic.stream import ConnectionClosed, PgStream

from semhub.hub.use_cases import UseCases
from semhub.model.errors import SemhubError
from semhub.query.sql.dialect import split_statements
from semhub.server.postgres.rows import data_rows, row_description
from semhub.server.postgres.session import Session
from semhub.server.postgres.statements import Portal, off_loop
from semhub.server.postgres.system_tables import DATABASE

SIGN_IN_SECONDS = 60
MAX_MESSAGE_BYTES = 16 * 2**20
_MAX_SIGN_IN_BYTES = 10_000
_ROWS_AT_ONCE = 10_000


class BoundedStream(PgStream):  # type: ignore[misc]
    max_bytes = _MAX_SIGN_IN_BYTES

    async def _read_exactly(self, n: int) -> Any:
        if n > self.max_bytes:
            self.refuse("54000", f"a message is longer than {self.max_bytes:,} bytes")
            raise ConnectionClosed
        return await super()._read_exactly(n)

    def refuse(self, sqlstate: str, message: str) -> None:
        self.write(messages.make_error_response({"S": "FATAL", "V": "FATAL", "C": sqlstate, "M": message}))


class HubConnection(Connection):  # type: ignore[misc]
    def __init__(self, hub: UseCases, stream: BoundedStream, *rest: Any) -> None:
        super().__init__(stream, None, *rest)
        self._hub, self._password = hub, ""
        self.session = Session(self, self._signed_in)

    def _signed_in(self) -> UseCases:
        try:
            hub = self._hub.sign_in(self._password, self.username)
        except SemhubError as refusal:
            raise PgError("28000", str(refusal)) from None
        if hub is None:
            raise PgError("28P01", f'password authentication failed for user "{self.username}"')
        return hub

    async def _authenticate(self) -> bool:
        """The hub keeps only hashes of secrets, which rules out the challenges that need more."""
        self.stream.write(messages.make_authentication_cleartext_password())
        _, payload = await asyncio.wait_for(self.stream.read_message(), SIGN_IN_SECONDS)
        self._password = payload.rstrip(b"\0").decode(errors="replace")
        try:
            self._signed_in()
            if self.database != DATABASE:
                raise PgError("3D000", f'database "{self.database}" does not exist: connect to "{DATABASE}"')
        except PgError as refusal:
            self.stream.refuse(refusal.sqlstate, refusal.message)
            return False
        self.stream.max_bytes = MAX_MESSAGE_BYTES
        self.stream.write(messages.make_authentication_ok())
        return True

    async def _dispatch(self, tag: bytes, payload: bytes) -> None:
        await super()._dispatch(tag, payload)
        if tag == messages.SYNC and self.tx_status == b"I":
            self.portals.clear()  # They hold whole results.

    async def _handle_simple_query(self, sql: str) -> None:
        for text in await off_loop(lambda _: split_statements(sql)) if ";" in sql.rstrip("; \n") else [sql]:
            portal = Portal(await self.session.prepare(text, []), [])
            self._require_usable(portal)
            if (result := await portal.result()) is not None:
                self.stream.write(row_description(result))
            await self._send(portal, most=0, formats=())

    async def _handle_describe(self, parsed: Any) -> None:
        is_portal = parsed.kind != messages.TARGET_STATEMENT
        if is_portal and (cursor := self.session.cursor(parsed.name)) is not None:
            self.stream.write(row_description(cursor))
        else:
            await super()._handle_describe(parsed)

    async def _handle_execute(self, parsed: Any) -> None:
        entry = self._get_portal(parsed.portal_name)
        self._require_usable(entry.portal)
        await self._send(entry.portal, parsed.max_rows, entry.result_format_codes)

    def _require_usable(self, portal: Portal) -> None:
        if self.tx_status == b"E" and portal.statement.tag not in ("COMMIT", "ROLLBACK"):
            raise PgError(
                "25P02", "current transaction is aborted, commands ignored until end of transaction block"
            )

    async def _send(self, portal: Portal, most: int, formats: Sequence[int]) -> None:
        tag = portal.statement.tag
        if (rows := await portal.take(most)) is None:
            self.stream.write(
                messages.make_command_complete(tag) if tag else messages.make_empty_query_response()
            )
            return
        for start in range(0, rows.num_rows, _ROWS_AT_ONCE):
            self.stream.write(data_rows(rows.slice(start, _ROWS_AT_ONCE), formats))
            await self.stream.drain()
            await asyncio.sleep(0)  # Other clients get their turn.
        if 0 < most == rows.num_rows:
            self.stream.write(messages.make_portal_suspended())
        else:
            self.stream.write(
                messages.make_command_complete(tag if tag == "SHOW" else f"{tag} {rows.num_rows}")
            )
