"""Who can reach the server. Secrets travel with each request, so beyond this machine they must be encrypted."""

import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from semhub.model.errors import InputError


@dataclass(frozen=True, slots=True)
class Encryption:
    certificate: Path | None = None
    key: Path | None = None
    """Absent if the certificate's file holds the key too."""
    by_proxy: bool = False

    def check(self, host: str) -> None:
        if self.key and not self.certificate:
            raise InputError("a key is given without its certificate", "Add --tls-cert FILE.")
        if not (self.context() or self.by_proxy or _is_loopback(host)):
            raise InputError(
                f"on {host or 'every address'}, secrets and data would cross the network unencrypted",
                "Give --tls-cert and --tls-key or, if a proxy in front provides TLS, --behind-proxy.",
            )

    def context(self) -> ssl.SSLContext | None:
        if self.certificate is None:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            fix = "Give a certificate and its key as PEM files, with no password."
            raise InputError(f"it cannot be used for TLS: {error.strerror}", fix, self.certificate) from None
        return context


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
