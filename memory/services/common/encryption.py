import base64
import hashlib

from cryptography.fernet import Fernet


def fernet(*material: str | bytes) -> Fernet:
    digest = hashlib.sha256(repr(("django-agent-memory", *material)).encode()).digest()
    return Fernet(base64.urlsafe_b64encode(digest))
