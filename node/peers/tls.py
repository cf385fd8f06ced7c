"""TLS 1.3 in which a certificate only carries a device key: names and issuers mean nothing."""

import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from hivenode.node.home.files import write_private


class WrongListener(Exception):
    """Something other than the expected device answered. It has been sent nothing."""


def listener_context(seed: bytes, file: Path) -> ssl.SSLContext:
    """The listener's TLS context. Its certificate is written to `file`, as Python loads only from files."""
    key = Ed25519PrivateKey.from_private_bytes(seed)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "node")])
    since, until = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, since, until).sign(key, None)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    content = private + certificate.public_bytes(pem)
    if not file.exists() or file.read_bytes() != content:
        write_private(file, content)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.num_tickets = 0
    context.load_cert_chain(file)
    return context


class PinnedConnector(aiohttp.TCPConnector):
    """Checks the listener's key after the handshake and before the first byte of a request."""

    def __init__(self, device: bytes) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        # TLS still makes the listener prove that it holds the certificate's key, which `connect` compares.
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        super().__init__(ssl=context)
        self._device = device

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        tls = connection.transport.get_extra_info("ssl_object") if connection.transport else None
        if tls is None or _certified_key(tls.getpeercert(binary_form=True)) != self._device:
            connection.close()
            raise WrongListener
        return connection


def _certified_key(certificate: bytes | None) -> bytes | None:
    try:
        key = x509.load_der_x509_certificate(certificate or b"").public_key()
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        return None
    return key.public_bytes_raw() if isinstance(key, Ed25519PublicKey) else None
