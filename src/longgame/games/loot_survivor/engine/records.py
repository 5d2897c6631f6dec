"""Records: classes whose annotations are both a memory layout and a type for mypy."""

from collections.abc import Iterator
from typing import Annotated, Any, Generic, Protocol, TypeVar, get_type_hints

import numpy as np

T = TypeVar("T")

# Quantities are signed, since Numba wraps the difference of two unsigned numbers. What mainly
# indexes a table is unsigned, which spares each lookup the test for a negative index.
Index = Annotated[int, np.uint8]
Flag = Annotated[bool, np.bool_]
Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
UInt64 = Annotated[np.uint64, np.uint64]
Float32 = Annotated[np.float32, np.float32]


class Row(Protocol, Generic[T]):
    """An array of numbers or records, as compiled code sees it."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __iter__(self) -> Iterator[T]: ...
    def __len__(self) -> int: ...


def layout(record: type, *, align: bool = True, pad_to: int = 1) -> np.dtype[Any]:
    """The NumPy type of a class whose fields are each `Annotated[type, dtype]`."""
    hints = get_type_hints(record, include_extras=True)
    fields = np.dtype([(name, hint.__metadata__[0]) for name, hint in hints.items()], align)
    padded = -(-fields.itemsize // pad_to) * pad_to
    formats = [fields[name] for name in hints]
    return np.dtype({"names": list(hints), "formats": formats, "itemsize": padded}, align)


def offset_of(record: np.dtype[Any], field: str) -> int:
    """Where a field begins, in bytes."""
    assert record.fields is not None
    return record.fields[field][1]
