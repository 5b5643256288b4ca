"""Write a manuscript as a Word document, with its figures as files beside it."""

import io
from collections.abc import Mapping
from pathlib import PurePosixPath

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches

from cohortex.errors import PluginError
from cohortex.manuscript.draft import Manuscript, Prompt
from cohortex.manuscript.word_styles import CAPTION, NOTE, PROMPT, PROSE, TEXT_INCHES, empty_document
from cohortex.manuscript.word_tables import add_table
from cohortex.presentation.formatting import capitalised
from cohortex.presentation.sections import Attachment, Block, Bullets, DataTable, Heading, Lead, Note, Picture, Terms
from cohortex.reports.drawing import drawn
from cohortex.reports.report import BANNER

DOCUMENT = "manuscript.docx"
_DOTS_AN_INCH = 300
_QUICKLY = {"compress_level": 2}
_TALLEST_INCHES = 8.3


def file_names(manuscript: Manuscript) -> list[str]:
    """Return the paths of `manuscript_files`, without drawing anything."""
    names = [DOCUMENT]
    for number, block in manuscript.blocks:
        if isinstance(block, Picture):
            names += [_figure_file(number, suffix) for suffix in ("svg", "png")]
        elif isinstance(block, Attachment):
            names.append(_attached_file(block))
    return names


def manuscript_files(manuscript: Manuscript) -> dict[str, bytes]:
    """Return the document and its files, by their paths from its folder. Call it within `house_style`."""
    files: dict[str, bytes] = {}
    for number, block in manuscript.blocks:
        if isinstance(block, Picture):
            files[_figure_file(number, "svg")] = drawn(block, simulated=manuscript.simulated).svg
            files[_figure_file(number, "png")] = _pixels(block)
        elif isinstance(block, Attachment):
            files[_attached_file(block)] = block.text.encode()
    return files | {DOCUMENT: _document(manuscript, files)}


def _figure_file(number: str, suffix: str) -> str:
    return f"figures/{number.replace('Figure ', 'figure-')}.{suffix}"


def _attached_file(attachment: Attachment) -> str:
    return PurePosixPath(attachment.file_name).name


def _pixels(picture: Picture) -> bytes:
    stream = io.BytesIO()
    picture.figure.savefig(stream, format="png", dpi=_DOTS_AN_INCH, metadata={"Software": None}, pil_kwargs=_QUICKLY)
    return stream.getvalue()


def _document(manuscript: Manuscript, files: Mapping[str, bytes]) -> bytes:
    document = empty_document(manuscript.title, BANNER if manuscript.simulated else "")
    document.add_heading(manuscript.title + (" (simulated people)" if manuscript.simulated else ""), 0)
    _add(document, "", Prompt("Authors and affiliations."), files)
    for chapter in manuscript.chapters:
        document.add_heading(chapter.title, 1).paragraph_format.page_break_before = chapter.starts_a_page
        for part in chapter.parts:
            if part.title:
                document.add_heading(part.title, 2)
            for number, block in part.blocks:
                _add(document, number, block, files)
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def _add(document: Document, number: str, block: Block, files: Mapping[str, bytes]) -> None:
    match block:
        case str():
            document.add_paragraph(block, PROSE)
        case Prompt():
            document.add_paragraph(f"[{block.text}]", PROMPT)
        case Lead() | Note():
            document.add_paragraph(block.text, PROSE)
        case Heading():
            document.add_heading(block.text, 3)
        case Bullets():
            for item in block.items:
                document.add_paragraph(item, "List Bullet")
        case Terms():
            for term, meaning in block.meanings.items():
                _add_entry(document, "Normal", term, meaning)
        case Attachment():
            contents = capitalised(block.link.removeprefix(f"{block.file_name}: "))
            _add_entry(document, PROSE, f"File {_attached_file(block)}", contents)
        case DataTable():
            _add_entry(document, CAPTION, number, block.title, keep_with_next=True)
            add_table(document, block)
            document.add_paragraph(block.caption, NOTE)
        case Picture():
            _add_picture(document, block, files[_figure_file(number, "png")])
            _add_entry(document, CAPTION, number, f"{block.title}. {block.caption}")
        case _:
            raise PluginError(f"A manuscript cannot hold a {type(block).__name__}. Draw it as a Picture.")


def _add_entry(document: Document, style: str, name: str, text: str, *, keep_with_next: bool = False) -> None:
    """Add a paragraph that starts with a name in bold."""
    paragraph = document.add_paragraph(style=style)
    paragraph.paragraph_format.keep_with_next = keep_with_next
    if name:
        paragraph.add_run(f"{name}. ").bold = True
    paragraph.add_run(text)


def _add_picture(document: Document, picture: Picture, pixels: bytes) -> None:
    width, height = picture.figure.get_size_inches()
    scale = min(TEXT_INCHES / width, _TALLEST_INCHES / height, 1)
    paragraph = document.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = True
    shape = paragraph.add_run().add_picture(io.BytesIO(pixels), Inches(scale * width))
    # What a screen reader says of it.
    shape._inline.docPr.set("descr", picture.title)
