"""Stable fingerprints of settings and files, for deciding what can be reused."""

import hashlib
import json
from pathlib import Path
from typing import Any

from srllm.core.files import open_bytes


def digest(*values: Any) -> str:
    """A fingerprint of JSON-like values. The order of keys counts."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    fingerprint = hashlib.sha256()
    with open_bytes(path) as stream:
        while block := stream.read(1 << 20):
            fingerprint.update(block)
    return fingerprint.hexdigest()[:32]
