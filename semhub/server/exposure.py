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

    def check(self, host: str, has_pg_port: bool) -> None:
        if self.key and not self.certificate:
            raise InputError("a key is given without its certificate", "Add --tls-cert FILE.")
        if self.certificate:
            self._check_files(self.certificate)
        if self.by_proxy or _is_loopback(host):
            return
        if not self.certificate:
            raise InputError(
                f"on {host or 'every address'}, secrets and data would cross the network unencrypted",
                "Give --tls-cert and --tls-key or, if a proxy in front provides TLS, --behind-proxy.",
            )
        if has_pg_port:
            raise InputError(
                f"the PostgreSQL port has no TLS of its own, and would be open on {host}",
                "Leave out --pg-port, or put a proxy in front and give --behind-proxy.",
            )

    def _check_files(self, certificate: Path) -> None:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, self.key, password="")
        except OSError as error:
            fix = "Give a certificate and its key as PEM files, with no password."
            raise InputError(f"it cannot be used for TLS: {error.strerror}", fix, certificate) from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
