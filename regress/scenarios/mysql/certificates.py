"""Throwaway certificates."""

import subprocess
from pathlib import Path


def make_certificate(folder: Path, name: str, signer: str | None = None, host: str = "") -> None:
    """Writes NAME.pem and NAME.key. One without a signer is an authority."""
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if signer:
        command += ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    if host:
        command += ["-addext", f"subjectAltName=IP:{host}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
