"""Throwaway certificates."""

import ssl
import subprocess
from pathlib import Path


def make_certificate(folder: Path, name: str, signer: str | None = None, host: str = "") -> None:
    """Writes NAME.pem and NAME.key. One without a signer is a root, and "branch" may sign."""
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if signer:
        command += ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"]
        command += ["-addext", f"basicConstraints=CA:{str(name == 'branch').upper()}"]
    if host:
        command += ["-addext", f"subjectAltName=IP:{host}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def server_context(folder: Path, name: str, clients_signed_by: str = "") -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    if clients_signed_by:
        context.load_verify_locations(folder / f"{clients_signed_by}.pem")
        context.verify_mode = ssl.CERT_REQUIRED
    return context
