"""A document is refused as what it is, whatever its name, and whatever may be skipped."""

import io
import zipfile

import pytest

import pytreerae as rae


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(name, "<xml/>")
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("report", b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "a PDF"),
        ("report.PDF", b"junk\n%PDF-1.7\n", "a PDF"),
        ("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(20), "an Office file"),
        ("sheet.csv", zipped("[Content_Types].xml", "xl/workbook.xml"), "an Office file"),
        ("letter.docx", zipped("word/document.xml"), "an Office file"),
        ("sheet", zipped("mimetype", "content.xml", "META-INF/manifest.xml"), "an OpenDocument"),
        ("note.txt", rb"{\rtf1\ansi Hello.}", "an RTF document"),
        ("rows", b"PAR1\x15\x04", "a Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_is_refused_by_name(name, content, kind, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(rae.InputError, match=f"{name}: this is {kind}"):
        rae.read_lines(tmp_path / name, encoding="latin1", skip_invalid=True)


def test_text_about_documents_is_text(tmp_path):
    (tmp_path / "pdf.txt").write_text("%PDF-1.4 is how such a file begins.\n")
    assert rae.read_lines(tmp_path / "pdf.txt") == ["%PDF-1.4 is how such a file begins."]
