"""A Word document. mammoth makes HTML of it, once what mammoth passes over has been turned into text."""

import io
import re
import zipfile
from collections import Counter
from typing import Any

import mammoth
from lxml import etree

from memory.contract import validation
from memory.contract.errors import InvalidInput, missing_extra
from memory.transfer import archives
from memory.transfer.base import OLD_OFFICE, ImportFile, Options
from memory.transfer.documents import markup
from memory.transfer.documents.base import Converted
from memory.transfer.documents.word_styles import Styles, W, with_true_numbers

BODY = re.compile(r"word/document\d*\.xml")
NOTES = re.compile(r"word/(footnotes|endnotes|comments)\.xml")
MARGINS = re.compile(r"word/(header|footer)\d*\.xml")
STYLES = "\n".join(
    [
        "comment-reference => sup",
        "p[style-name='Title'] => h1:fresh",
        "p[style-name='Quote'] => blockquote > p:fresh",
        "r[style-name='Verbatim Char'] => code",
        "r[style-name='HTML Code'] => code",
        *(
            f"p[style-name='{name}'] => pre:separator('\\n')"
            for name in ("Code", "Code Block", "Source Code", "HTML Preformatted", "Preformatted Text", "macro")
        ),
    ]
)
# mammoth warns of what it leaves out. These hold no text.
HARMLESS = re.compile(r"ignored: (v:|office-word:|\{urn:schemas-microsoft-com|w:(tblPrEx|perm|sdt|bookmark|move))")


def convert(file: ImportFile, options: Options) -> Converted:
    left_out, title, prepared = Counter[str](), "", io.BytesIO()
    parts = _parts(file)
    styles = Styles(*(_parse(parts.get(f"word/{name}.xml", b"<none/>")) for name in ("styles", "numbering")))
    with zipfile.ZipFile(prepared, "w") as archive:
        for name, xml in parts.items():
            if name == "docProps/core.xml":
                title = _parse(xml).findtext("{*}title") or ""
            elif MARGINS.fullmatch(name):
                left_out["page headers and footers"] += bool(_text(_parse(xml)).strip())
            elif BODY.fullmatch(name) or NOTES.fullmatch(name):
                root = _parse(xml)
                if BODY.fullmatch(name):
                    validation.check_limit(len(_text(root)), "MAX_DOC_BYTES", "characters")
                _prepare(root, left_out)
                styles.apply(root, left_out)
                xml = etree.tostring(root)
            archive.writestr(name, xml)
    result = mammoth.convert_to_html(
        prepared,
        style_map=STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    )
    left_out["kinds of Word content that cannot be read"] += sum(
        "was ignored" in each.message and not HARMLESS.search(each.message) for each in result.messages
    )
    page = markup.parse(result.value)
    for back in page("a", href=re.compile("^#(footnote|endnote|comment)-ref-")):
        back.extract()
    title = title.strip() or (page.h1.get_text() if page.h1 else "")
    return Converted(with_true_numbers(markup.to_markdown(page, left_out)), with_true_numbers(title), left_out)


def _parts(file: ImportFile) -> dict[str, bytes]:
    with file.open() as data:
        if data.read(len(OLD_OFFICE)) == OLD_OFFICE:
            raise InvalidInput("it is locked with a password, or is an old .doc file; save it as a plain .docx")
        archive = archives.require_sane(data)
        members = [member for member in archive.infolist() if member.filename.endswith((".xml", ".rels"))]
        validation.check_limit(sum(member.file_size for member in members), "MAX_FILE_BYTES", "bytes once unpacked")
        return {member.filename: archive.read(member) for member in members}


def _parse(xml: bytes) -> Any:
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    if root.getroottree().docinfo.doctype:
        raise InvalidInput("its XML declares a document type, which Word never does")
    return root


def _prepare(root: Any, left_out: Counter[str]) -> None:
    for equation in list(root.iter("{*}oMath")):
        equation.getparent().replace(equation, _run(f"${_latex(equation, left_out)}$"))
    for choices in list(root.iter(f"{W}ddList")):
        entries = [entry.get(f"{W}val") for entry in choices.iter(f"{W}listEntry")]
        chosen = _number(choices.find(f"{W}result"))
        if (run := next(choices.iterancestors(f"{W}r"), None)) is not None and chosen < len(entries):
            run.addprevious(_run(entries[chosen]))
    for prompt in list(root.iter(f"{W}showingPlcHdr")):  # "Click here to enter text" is no answer
        for text in prompt.getparent().getparent().iter(f"{W}t"):
            text.text = ""
    for gap in list(root.iter(f"{W}gridBefore")):  # a row that starts in a later column
        if gap.getparent().getparent().tag == f"{W}tr":
            for _ in range(min(_number(gap), 63)):
                gap.getparent().addnext(etree.Element(f"{W}tc"))
    for tab in list(root.iter(f"{W}ptab", f"{W}cr")):
        tab.tag = f"{W}tab"
    for ruby in list(root.iter(f"{W}ruby")):
        ruby.tag, ruby.text = f"{W}t", "".join(map(_text, ruby.iter(f"{W}rubyBase")))
        del ruby[:]
    left_out["charts, diagrams and embedded objects"] += len(list(root.iter("{*}chart", "{*}relIds", "{*}OLEObject")))
    etree.strip_tags(root, "{*}oMathPara", f"{W}fldSimple", f"{W}dir", f"{W}bdo")
    etree.strip_elements(root, "{*}oMathParaPr")


def _latex(equation: Any, left_out: Counter[str]) -> str:
    with missing_extra("docs"):  # slow to import, and few documents need it
        from markitdown.converter_utils.docx.math.omml import oMath2Latex
    for part in list(equation.iter("{*}f", "{*}d", "{*}nary", "{*}acc", "{*}bar", "{*}groupChr")):
        if part.find(f"{part.tag}Pr") is None:  # optional in the format, but not to the converter
            part.insert(0, etree.Element(f"{part.tag}Pr"))
    try:
        return oMath2Latex(equation).latex
    except (NotImplementedError, LookupError, TypeError, AttributeError):
        left_out["the layout of equations, whose symbols are kept"] += 1
        return " ".join(text.text or "" for text in equation.iter("{*}t"))


def _text(element: Any) -> str:
    return "".join(text.text or "" for text in element.iter(f"{W}t"))


def _number(element: Any) -> int:
    return 0 if element is None else int(element.get(f"{W}val", 0))


def _run(text: str) -> Any:
    run = etree.Element(f"{W}r")
    etree.SubElement(run, f"{W}t").text = text
    return run
