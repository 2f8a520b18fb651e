import subprocess

import pytest


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """Self-signed NAME.crt, NAME.key and NAME.pem (both). 'server' names only localhost."""
    folder = tmp_path_factory.mktemp("certificates")
    for name, subject in (("server", "localhost"), ("client", "client"), ("other", "localhost")):
        certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2",
             "-subj", f"/CN={subject}", "-addext", f"subjectAltName=DNS:{subject}",
             "-keyout", key, "-out", certificate],
            check=True, capture_output=True,
        )
        (folder / f"{name}.pem").write_text(key.read_text() + certificate.read_text())
    return folder
