"""What we accept in a TLS handshake, and whom we trust."""

import os
import ssl
from pathlib import Path
from typing import Final

from common.errors import InputError

# Level 2 refuses RSA keys under 2,048 bits and SHA-1 signatures, as the strict settings do.
_BROWSER_CIPHERS: Final = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:kRSA+AESGCM:kRSA+AES:!aNULL:!AESCCM"
)
_LEGACY_SERVER_CONNECT: Final = 0x4  # OpenSSL's option, which `ssl` names from Python 3.12


def require_authorities() -> None:
    """Raises InputError if this machine would refuse every certificate. Sends nothing."""
    if (bundle := os.environ.get("SSL_CERT_FILE")) and not Path(bundle).is_file():
        raise InputError("SSL_CERT_FILE names no file, so every certificate would be refused")
    paths = ssl.get_default_verify_paths()
    # A folder's certificates are read only when they are needed, so no context counts them.
    folders = os.environ.get(paths.openssl_capath_env, paths.openssl_capath).split(os.pathsep)
    if any(file.is_file() for x in folders if x for file in Path(x).glob("????????.0")):
        return
    if not ssl.create_default_context().cert_store_stats()["x509"]:
        raise InputError(
            "no certificate authorities are installed, so every certificate would be refused: "
            "install the system's ca-certificates package, or set SSL_CERT_FILE to a bundle of them"
        )


def client_context(*, strict: bool) -> ssl.SSLContext:
    """Both verify certificates, and refuse TLS before 1.2.

    Unless it is `strict`, it accepts what browsers do: RSA key exchange, CBC ciphers and servers
    without secure renegotiation, but not DHE.
    """
    context = ssl.create_default_context()
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    # Python 3.13 turned this on. Browsers do not, and results must not depend on our Python.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    if not strict:
        context.set_ciphers(_BROWSER_CIPHERS)
        context.options |= _LEGACY_SERVER_CONNECT
    return context
