"""File names from users' ids, which must never steer a path."""

import hashlib
import re
from collections.abc import Sequence

_LONGEST = 60
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9]|index)(\..*)?", re.IGNORECASE)


def file_names(ids: Sequence[str]) -> list[str]:
    """The id itself where it is a safe name; otherwise a cleaned form with a hash. No two are alike."""
    names: dict[str, str] = {}
    for case_id in ids:
        name = re.sub(r"[^\w .()+-]", "_", case_id).strip(". -")[:_LONGEST]
        stem = name
        salt = case_id
        while name == stem != case_id or not name or name.casefold() in names or _RESERVED.fullmatch(name):
            salt = hashlib.sha256(salt.encode("utf-8", "replace")).hexdigest()[:8]
            name = f"{stem.replace('.', '_')}-{salt}".lstrip("-")
        names[name.casefold()] = name
    return list(names.values())
