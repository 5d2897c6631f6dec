"""Rules 1 to 9: taking the two members out of an archive that nobody has vouched for."""

import io
import stat
import zipfile
import zlib
from pathlib import PureWindowsPath

from longgame.core.errors import quote
from longgame.entries.architectures import EntryError
from longgame.entries.json_rules import MAX_JSON_BYTES

MIB = 2**20
MAX_ARCHIVE_BYTES = 64 * MIB
MAX_TENSOR_BYTES = 20 * MIB
MAX_MEMBERS = 8
MAX_COMPRESSION = 200

WEIGHTS, CONFIG = "model.safetensors", "config.json"
MEMBER_LIMITS = {WEIGHTS: MAX_TENSOR_BYTES + MAX_JSON_BYTES, CONFIG: MAX_JSON_BYTES}
DESKTOP_FILES = ("__macosx", ".ds_store", "thumbs.db", "desktop.ini")

# What `zipfile` raises for damage of one kind or another.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


def read_members(data: bytes) -> dict[str, bytes]:
    if len(data) > MAX_ARCHIVE_BYTES:
        raise EntryError("The file is larger than 64 MiB.", 1)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE:
        raise EntryError("The file is not a readable ZIP.", 1) from None
    with archive:
        members = archive.infolist()
        try:
            _check_names(members)
        except EntryError as error:
            raise EntryError(error.reason + _remedy(members), error.rule) from None
        _check_sizes(members)
        return {member.orig_filename: _inflate(archive, member) for member in members}


def _check_names(members: list[zipfile.ZipInfo]) -> None:
    names = [member.orig_filename for member in members]
    for name in names:
        if name.endswith(".pkl"):
            raise EntryError(f"{quote(name)} is a pickle: this is a PyTorch checkpoint.", 2)
    if len(names) > MAX_MEMBERS:
        raise EntryError(f"There are {len(names):,} members, and the most is {MAX_MEMBERS}.", 3)
    for name in names:
        if names.count(name) > 1:
            raise EntryError(f"The name {quote(name)} occurs twice.", 3)
    for name, member in zip(names, members, strict=True):
        if name.endswith("/") or stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            raise EntryError(f"{quote(name)} is a folder or a link, and not a plain file.", 4)
    for name in names:
        if name == ".." or "/" in name or "\\" in name or PureWindowsPath(name).drive:
            raise EntryError(f"{quote(name)} is a path. Members must lie at the root.", 5)
    if set(names) != set(MEMBER_LIMITS):
        found = ", ".join(map(quote, names)) or "none"
        raise EntryError(f"The members must be {WEIGHTS} and {CONFIG}, and are: {found}.", 6)


def _remedy(members: list[zipfile.ZipInfo]) -> str:
    """For an archive that holds the right files, as a desktop's Compress leaves them."""
    paths = [PureWindowsPath(member.orig_filename) for member in members]
    if not set(MEMBER_LIMITS) <= {path.name.lower() for path in paths}:
        return ""
    causes = {
        "a folder was zipped": any(p.name.lower() == CONFIG and len(p.parts) > 1 for p in paths),
        "macOS or Windows added files of its own": any(
            part.lower() in DESKTOP_FILES for path in paths for part in path.parts
        ),
    }
    found = " and ".join(cause for cause, holds in causes.items() if holds)
    return (
        f"{found and f' It seems that {found}.'} From inside the folder, zip the two files alone, "
        f"by these names: python -m zipfile -c entry.zip {WEIGHTS} {CONFIG}"
    )


def _check_sizes(members: list[zipfile.ZipInfo]) -> None:
    for member in members:
        if member.compress_size and member.file_size > MAX_COMPRESSION * member.compress_size:
            raise EntryError(
                f"{member.filename} is compressed more than {MAX_COMPRESSION} times. Store it.", 7
            )
    if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
        raise EntryError("The members' declared sizes come to more than 64 MiB.", 8)


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    name, limit = member.orig_filename, MEMBER_LIMITS[member.orig_filename]
    # `zipfile` inflates bzip2 and LZMA with no bound, whatever it is asked to read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise EntryError(f"{name} must be stored or deflated, and is compressed otherwise.", 1)
    try:
        with archive.open(member) as file:
            content = file.read(limit + 1)
    except _DAMAGE:
        raise EntryError(f"{name} is damaged or encrypted, or fails its CRC.", 9) from None
    if len(content) > limit:
        raise EntryError(f"{name} inflates to more than {limit:,} bytes.", 9)
    return content
