"""SSH signatures, as in OpenSSH's PROTOCOL.sshsig. A person's key is only ever handled by ssh-keygen."""

import base64
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from filelock import FileLock

from kiwright.base.errors import ApprovalRequired, InvalidSettings, Unsupported
from kiwright.base.process import find_program

NAMESPACE = "kiwright-release"
_MAGIC, _ED25519 = b"SSHSIG", b"ssh-ed25519"
_HEADER = _MAGIC + (1).to_bytes(4)
_BEGIN, _END = b"-----BEGIN SSH SIGNATURE-----", b"-----END SSH SIGNATURE-----"
_BARE_KEY = re.compile(r"((?:ssh|ecdsa|sk)-\S+\s+AAAA\S+)\s*(.*)")


def sign_with_own_key(state_dir: Path, message: bytes) -> bytes:
    """With the key that kiwright keeps in its state folder, made on first use."""
    key = _own_key(state_dir)
    public = _strings(_ED25519, key.public_key().public_bytes_raw())
    signed = _strings(_ED25519, key.sign(_to_sign(b"sha512", message)))
    blob = _HEADER + _strings(public, NAMESPACE.encode(), b"", b"sha512", signed)
    return b"%s\n%s%s\n" % (_BEGIN, base64.encodebytes(blob), _END)


def sign_with(key: Path, message: bytes) -> bytes:
    """ssh-keygen asks on the terminal for the passphrase, or for a touch of a hardware key."""
    with _folder_of({"manifest": message}) as folder:
        command = [
            _ssh_keygen(),
            "-Y",
            "sign",
            "-q",
            "-n",
            NAMESPACE,
            "-f",
            str(key),
            str(folder / "manifest"),
        ]
        if subprocess.run(command).returncode:
            raise ApprovalRequired(
                f"ssh-keygen did not sign with {key}.", "Check the key and its passphrase."
            )
        return (folder / "manifest.sig").read_bytes()


def signer_of(message: bytes, signature: bytes) -> str | None:
    """The fingerprint of the key that signed this message; None when the signature does not fit it."""
    try:
        blob = base64.b64decode(signature.strip().removeprefix(_BEGIN).removesuffix(_END))
        public, namespace, _, algorithm, signed = _split(blob[len(_HEADER) :])
        kind, *key = _split(public)
        if (
            not blob.startswith(_HEADER)
            or namespace != NAMESPACE.encode()
            or algorithm not in (b"sha256", b"sha512")
        ):
            return None
        if kind == _ED25519:
            Ed25519PublicKey.from_public_bytes(key[0]).verify(_split(signed)[1], _to_sign(algorithm, message))
        elif _ask_ssh_keygen(["check-novalidate", "-n", NAMESPACE], message, {"-s": signature}) is None:
            return None
    except (ValueError, IndexError, InvalidSignature):
        return None
    return "SHA256:" + base64.b64encode(hashlib.sha256(public).digest()).decode().rstrip("=")


def listed_signer(approvers: Path, message: bytes, signature: bytes) -> str | None:
    """The approver in an allowed-signers file who signed this message, if any did."""
    files = {"-f": read_approvers(approvers), "-s": signature}
    for name in (_ask_ssh_keygen(["find-principals"], b"", files) or "").splitlines():
        if _ask_ssh_keygen(["verify", "-n", NAMESPACE, "-I", name], message, files) is not None:
            return name
    return None


def read_approvers(path: Path) -> bytes:
    """As an allowed-signers file. A line may also be a public key as its .pub file holds it."""
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise InvalidSettings(
            f"The list of approvers cannot be read: {error}.", f"Save it as UTF-8 at {path}."
        ) from None
    for index, line in enumerate(lines):
        if bare := _BARE_KEY.fullmatch(line):
            lines[index] = f"{re.sub(r'[^A-Za-z0-9@.+-]', '_', bare[2]) or 'approver'} {bare[1]}"
    return "\n".join([*lines, ""]).encode()


def _own_key(state_dir: Path) -> Ed25519PrivateKey:
    path = state_dir / "keys" / "release_ed25519"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            made = Ed25519PrivateKey.generate()
            encoding = serialization.Encoding
            public = made.public_key().public_bytes(encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
            path.with_suffix(".pub").write_bytes(public + b" kiwright\n")
            secret = made.private_bytes(
                encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
            )
            # A temporary file is readable by its owner alone.
            descriptor, temporary = tempfile.mkstemp(dir=path.parent)
            with os.fdopen(descriptor, "wb") as file:
                file.write(secret)
            Path(temporary).replace(path)
        key = serialization.load_ssh_private_key(path.read_bytes(), None)
    assert isinstance(key, Ed25519PrivateKey)
    return key


def _to_sign(algorithm: bytes, message: bytes) -> bytes:
    return _MAGIC + _strings(
        NAMESPACE.encode(), b"", algorithm, hashlib.new(algorithm.decode(), message).digest()
    )


def _strings(*values: bytes) -> bytes:
    return b"".join(len(value).to_bytes(4) + value for value in values)


def _split(data: bytes) -> list[bytes]:
    """The first few strings: a certificate goes on with fields of other kinds."""
    values: list[bytes] = []
    while data and len(values) < 5:
        end = 4 + int.from_bytes(data[:4])
        values.append(data[4:end])
        data = data[end:]
    return values


def _ask_ssh_keygen(arguments: list[str], message: bytes, files: Mapping[str, bytes]) -> str | None:
    """What it printed, or None when it says no. `files` holds the content for each option that names one."""
    with _folder_of(files) as folder:
        named = [word for option in files for word in (option, str(folder / option))]
        done = subprocess.run(
            [_ssh_keygen(), "-Y", *arguments, *named], input=message, capture_output=True, timeout=60
        )
    return None if done.returncode else done.stdout.decode(errors="replace")


@contextmanager
def _folder_of(files: Mapping[str, bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kiwright-") as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        yield Path(folder)


def _ssh_keygen() -> str:
    if (program := find_program("ssh-keygen")) is None:
        raise Unsupported("ssh-keygen was not found.", "Install the OpenSSH client, 8.2 or later.")
    return program
