"""PostgreSQL's own way into TLS: the client asks in the clear, and the handshake follows."""

import asyncio
import ssl

from pg_mimic import messages
from pg_mimic.stream import ConnectionClosed

from semhub.server.postgres.connection import BoundedStream


class EncryptedStream(BoundedStream):
    """Refuses a client that does not ask for TLS, before it can send its secret."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, tls: ssl.SSLContext
    ) -> None:
        super().__init__(reader, writer)
        self._tls = tls

    async def read_startup_packet(self) -> tuple[int, bytes]:
        code, payload = await super().read_startup_packet()
        if code == messages.GSSENC_REQUEST_CODE:
            self.write(b"N")
            code, payload = await super().read_startup_packet()
        if code == messages.CANCEL_REQUEST_CODE:  # Many clients send these in the clear.
            return code, payload
        # Bytes that came before the handshake must not pass for encrypted ones.
        if code != messages.SSL_REQUEST_CODE or self.reader._buffer:
            self.refuse("28000", "this server needs TLS: connect with sslmode=verify-full")
            raise ConnectionClosed
        self.write(b"S")
        await self.writer.start_tls(self._tls)
        code, payload = await super().read_startup_packet()
        return code, payload
