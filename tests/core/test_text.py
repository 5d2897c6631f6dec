import codecs

import pytest

from longgame.core import RecordError, UsageError
from longgame.core.text import as_saved

TEXT = "one\ntwo\nGrößere Rate\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_file_that_says_how_it_is_encoded_is_read(mark, encoding, line_end):
    assert as_saved(mark + TEXT.replace("\n", line_end).encode(encoding)) == TEXT


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "cp850"])
def test_another_encoding_is_refused_with_its_line_and_the_cure(encoding, line_end):
    with pytest.raises(UsageError, match=r"^a.toml, line 3: this is not UTF-8 .* Save it as UTF-8"):
        as_saved(TEXT.replace("\n", line_end).encode(encoding), "a.toml")


def test_half_a_character_is_refused_with_the_callers_error():
    with pytest.raises(RecordError, match="line 3: this is not UTF-16"):
        as_saved(TEXT.encode("utf-16")[:-1], "a.jsonl", RecordError)
