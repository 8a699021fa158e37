"""The files that a key names: one file, a folder or a pattern."""

import glob
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nvclass.data import Source
from nvclass.errors import InputError
from nvclass.io import limits
from nvclass.io.text import InputFile
from nvclass.wording import counted


def named_by(path: Path) -> list[str]:
    """Folders are searched to any depth, but for hidden files. A name that exists is no pattern."""
    name = str(path)
    matches = [name] if name == "-" or os.path.exists(name) else glob.glob(name, recursive=True)
    found, visited = [], set()
    for match in matches:
        if not os.path.isdir(match):
            found.append(match)
        for folder, folders, files in os.walk(match, followlinks=True):
            if (real := os.path.realpath(folder)) in visited:  # A link may lead back up.
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(child for child in folders if not child.startswith("."))
            found += [os.path.join(folder, file) for file in files if not file.startswith(".")]
    return sorted(set(found))


def content_of(file: InputFile) -> bytes:
    """ObsPy is given bytes, since it would take a name for a pattern or an address."""
    limits.check(file.size, limits.WHOLE_FILE_BYTES, "bytes", file.name)
    return file.head(file.size)


def is_xml(content: bytes) -> bool:
    return content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def parse_xml(content: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))


def unreadable(file: InputFile, content: bytes, expected: str) -> InputError:
    """For a file that ObsPy has refused, with the line at fault if it is broken XML."""
    from lxml import etree

    try:
        if is_xml(content):
            parse_xml(content)
    except etree.XMLSyntaxError as error:
        return InputError(
            "The XML is damaged or cut short.", "Fetch the file again.", file.name, error.lineno
        )
    cause = f"The file is damaged, or is not {expected}." if content else "The file is empty."
    return InputError(cause, "Fetch it again, or leave it out with a pattern such as *.xml.", file.name)


def combined(path: object, sources: Sequence[Source], **decisions: str) -> Source:
    """One source for all the files that a key names."""
    if len(sources) == 1:
        return Source(sources[0].name, sources[0].sha256, (*sources[0].decisions, *decisions.items()))
    digest = hashlib.sha256("".join(source.sha256 for source in sources).encode()).hexdigest()
    files = f"{counted(len(sources), 'file')}; the hash is of their own hashes, joined in order"
    return Source(str(path), digest, (("Files", files), *decisions.items()))
