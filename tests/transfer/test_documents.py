import io
import shutil
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.message import EmailMessage

import docx
import odfdo
import pptx
import pypdf
import pytest
from playwright.sync_api import sync_playwright
from pypdf.annotations import Text

import memory
from memory.models import Doc
from memory.transfer import documents
from memory.transfer.base import ImportFile, Options

COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"


@pytest.fixture
def load(store, tmp_path):
    def run(name, data, **options):
        path = tmp_path / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return memory.import_data(store, path, **options)

    return run


def counts(report):
    return report.added, report.present, report.refused


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def pdf(text, drawing="", finish=lambda writer: None):
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    writer = pypdf.PdfWriter()
    page, stream = writer.add_blank_page(200, 200), DecodedStreamObject()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    )
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject({NameObject("/F"): font})})
    stream.set_data(f"BT /F 12 Tf 14 TL 10 150 Td ({text}) Tj ET {drawing}".encode())
    page.replace_contents(stream)
    finish(writer)
    return saved(writer.write)


def test_a_folder_of_documents(store, tmp_path):
    word = docx.Document()
    word.add_paragraph("Refunds")
    word.add_table(1, 1).cell(0, 0).text = "in a table"
    files = {
        "a.txt": "Café\r\nplain".encode("cp1252"),
        "sub/b.md": b"# Title\n\nmarked",
        "c.html": b"<title>Page</title><script>x()</script><p>one<b>two</b></p><p>three &amp; four</p>",
        "d.docx": saved(word.save),
        "e.pdf": pdf("printed"),
        "scan.pdf": pdf(""),
        "photo.png": b"",
    }
    (tmp_path / "docs/sub").mkdir(parents=True)
    for name, data in files.items():
        (tmp_path / "docs" / name).write_bytes(data)
    report = memory.import_data(store, tmp_path / "docs", agent="bot")
    assert (counts(report), report.skipped) == ((5, 0, 1), {"files of the type .png": 1})
    assert "scan.pdf: the PDF has no text; it is probably scanned" in report.problems[0]
    expected = {
        "a": "Café\nplain",
        "Title": "# Title\n\nmarked",
        "Page": "one**two**\n\nthree & four",
        "d": "Refunds\n\nin a table",
        "e": "printed",
    }
    assert dict(Doc.objects.values_list("title", "content")) == expected
    (tmp_path / "docs/a.txt").write_text("changed")
    assert counts(memory.import_data(store, tmp_path / "docs", agent="bot")) == (0, 4, 1)
    assert (Doc.objects.count(), store.search("plain", agent="bot", mode="text")) == (5, [])


def test_a_page_in_the_encoding_it_declares(load):
    load("a.html", '<meta charset="windows-1250"><p>Mam małe dziecko</p>'.encode("cp1250"), user="ana")
    assert Doc.objects.get().content == "Mam małe dziecko"


def test_a_text_box_is_read_once(load):
    box = "<w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent>"
    document = docx.Document()
    document.add_paragraph("Plain").add_run().element.append(
        docx.oxml.parse_xml(
            f'<mc:AlternateContent xmlns:mc="{COMPATIBILITY}" {docx.oxml.ns.nsdecls("w")}>'
            f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
        )
    )
    load("a.docx", saved(document.save), user="ana")
    assert Doc.objects.get().content == "Plain\n\nBoxed"


def test_a_page_keeps_its_indented_code_and_takes_no_icons_title(load):
    load("guide.html", "<svg><title>icon</title></svg><p>Run  it:</p><pre>if x:\n    go()</pre>", user="ana")
    assert Doc.objects.values_list("title", "content").get() == ("guide", "Run it:\n\n```\nif x:\n    go()\n```")


def converted(format, data, **options):
    data = data if isinstance(data, bytes) else data.encode()
    return documents.convert(ImportFile("a", len(data), lambda: io.BytesIO(data)), format, Options(**options))


NAMESPACES = docx.oxml.ns.nsdecls("w", "m", "r", "a", "wp", "pic")
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def word(body, relations="", prolog="", **parts):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(
                "word/document.xml", f"{prolog}<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
            )
            archive.writestr(
                "word/_rels/document.xml.rels",
                f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{relations}'
                "</Relationships>",
            )
            for name, xml in parts.items():
                archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{xml}</w:{name}>")

    return saved(write)


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


GUESTS = [["Guest", "Nuts", "Milk"], ["Nora", "yes", ""], ["Omar", "", "yes"]]
TABLE = "| Guest | Nuts | Milk |\n| --- | --- | --- |\n| Nora | yes |  |\n| Omar |  | yes |"


@pytest.mark.no_database
class TestConversion:
    def test_a_word_document_keeps_its_structure(self):
        document = docx.Document()
        document.add_heading("Party", 1)
        comment = document.add_paragraph("Cake", "List Bullet")
        document.add_comment(comment.runs, "No nuts")
        for row, texts in zip(document.add_table(3, 3).rows, GUESTS, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
        for line in ("if x:", "    go()"):
            document.add_paragraph(line, "macro")
        document.sections[0].header.paragraphs[0].text = "Draft"
        found = converted("docx", saved(document.save))
        for part in ("# Party", "- Cake", TABLE, "```\nif x:\n    go()\n```", "No nuts"):
            assert part in found.text
        assert (found.title, +found.left_out) == ("Party", {"page headers and footers": 1})

    def test_notes_equations_and_forms_in_word(self):
        half = "<m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den></m:f>"
        choices = '<w:result w:val="1"/><w:listEntry w:val="Fish"/><w:listEntry w:val="Vegan"/>'
        paragraphs = [
            f'{run("Fee")}<w:r><w:footnoteReference w:id="2"/><w:endnoteReference w:id="2"/></w:r>',
            f"<m:oMathPara><m:oMath>{half}</m:oMath></m:oMathPara>",
            f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList>{choices}</w:ddList>'
            "</w:ffData></w:fldChar></w:r>",
            f"<w:sdt><w:sdtContent>{run('Nora')}</w:sdtContent></w:sdt>",
            f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>",
            f"<w:fldSimple>{run('Porto')}</w:fldSimple>",
        ]
        notes = {
            f"{kind}s": f'<w:{kind} w:id="2"><w:p>{run(f"The {kind}")}</w:p></w:{kind}>'
            for kind in ("footnote", "endnote")
        }
        assert converted("docx", word("".join(f"<w:p>{each}</w:p>" for each in paragraphs), **notes)).text == (
            "Fee[1][2]\n\n$\\frac{a}{b}$\n\nVegan\n\nNora\n\nPorto\n\n1. The footnote\n2. The endnote"
        )

    @pytest.mark.parametrize(
        ("page", "expected"),
        [
            ("<table>" + "".join("<tr><td>" + "<td>".join(row) for row in GUESTS) + "</table>", TABLE),
            (
                "<table><tr><th rowspan=2>Guest<th colspan=2>Allergy<tr><th>Nuts<th>Milk"
                "<tr><td rowspan=2>Nora<td>a|b<td><tr><td><td><p>x<p>y</table>",
                "| Guest | Allergy Nuts | Allergy Milk |\n| --- | --- | --- |\n| Nora | a\\|b |  |\n| Nora |  | x y |",
            ),
            ("<table><tr><td><h1>Shop</h1><td><p>Open</table>", "# Shop\n\nOpen"),
            ("<p># of 10<sup>3</sup> snake_case</p>", "\\# of 10^3 snake_case"),
            ("<math><mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>", "$\\frac{a}{b^{2}}$"),
            (
                "<p>Name:<input value=Nora><input type=password value=x><input type=checkbox checked>Nuts",
                "Name: Nora [x] Nuts",
            ),
            (
                "<style>@media print{} .old b, a:::x{color:red} .was{text-decoration:red line-through}</style><p>"
                "<strike>1</strike> <i class=was>2</i> <span style='text-decoration-line: line-through'>3</span> 4",
                "~~1~~ *~~2~~* ~~3~~ 4",
            ),
            ("<select><option>Fish<option selected>Vegan</select>", "Vegan"),
            (
                "<nav><a href=/>Home</a></nav><div class=menu>Soup</div><footer>Open 9-5</footer>",
                "Home\n\nSoup\n\nOpen 9-5",
            ),
            ("<html><body><p>In</p></body></html><p>After</p>", "In\n\nAfter"),
        ],
    )
    def test_a_page(self, page, expected):
        assert converted("html", page).text == expected

    @pytest.mark.parametrize(
        "layout",
        [
            "<header>Daily</header><nav>Home</nav><article>{}</article><aside>Popular</aside><footer>Legal</footer>",
            "<div id=topMenu><a href=/>Home</a></div><div class=post>{}</div><div class=site-footer>Legal</div>",
        ],
    )
    def test_a_saved_article(self, layout):
        prose = "Bake them until golden. " * 20
        article = f"<h1>Baking</h1><section id=cookies><p>Cookies: {prose}</p></section><img src=a.png>"
        found = converted(
            "html", "<div id=cookie-law>We use cookies <button>OK</button></div>" + layout.format(article)
        )
        assert (found.text, found.left_out["images"]) == (f"# Baking\n\nCookies: {prose.strip()}", 1)

    def test_what_words_formatting_means(self):
        document = docx.Document()
        document.styles.add_style("Secret", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.hidden = True
        price = document.add_paragraph()
        price.add_run("900").font.double_strike = True
        price.add_run("cost 1").font.hidden = True
        price.add_run("cost 2", "Secret")
        price.add_run(" 750")
        for text in ("Open", "Pour", "Wait a minute.", "Drink"):
            document.add_paragraph(text, None if "." in text else "List Number")
        found = converted("docx", saved(document.save))
        assert found.text == "~~900~~ 750\n\n1. Open\n2. Pour\n\nWait a minute.\n\n3. Drink"
        assert +found.left_out == {"pieces of hidden text": 2}

    def test_bold_that_is_printed_twice_is_read_once(self):
        assert converted("pdf", pdf("BOLD", "BT /F 12 Tf 10.3 150 Td (BOLD) Tj ET")).text == "BOLD"

    @pytest.mark.parametrize("turn", [0, 90, 180, 270])
    def test_a_pdf_keeps_its_structure(self, turn):
        rules = "".join(
            f"{10 + 50 * n} 20 m {10 + 50 * n} 80 l 10 {20 + 20 * n} m 160 {20 + 20 * n} l S " for n in range(4)
        )
        cells = "".join(
            f"BT /F 12 Tf {15 + 50 * x} {65 - 20 * y} Td ({text}) Tj ET "
            for y, row in enumerate(GUESTS)
            for x, text in enumerate(row)
        )

        def finish(writer):
            name, text = pypdf.generic.NameObject, pypdf.generic.TextStringObject
            field = pypdf.generic.DictionaryObject({name("/T"): text("Meal"), name("/V"): text("Vegan")})
            fields = {name("/Fields"): pypdf.generic.ArrayObject([writer._add_object(field)])}
            writer.root_object[name("/AcroForm")] = pypdf.generic.DictionaryObject(fields)
            writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="Ask Nora"))
            writer.pages[0].rotate(turn)

        body = "Terms) Tj /F 12 Tf 0 -20 Td (The war-) ' (ranty is e-) ' (mail only, by e-mail"
        assert converted("pdf", pdf(f") Tj 0 30 Td /F 20 Tf ({body}", rules + cells, finish)).text == (
            f"# Terms\n\nThe warranty is e-mail only, by e-mail\n\n{TABLE}\n\n"
            "# Form\n\n| Field | Value |\n| --- | --- |\n| Meal | Vegan |\n\n# Comments\n\n- Page 1: Ask Nora"
        )

    @pytest.mark.parametrize(
        ("source", "title", "metadata", "reported"),
        [
            ("```\n# comment\n```\nThe *real* one\n===", "The real one", {}, 0),
            ("+++\ntitle = 'Trip'\nn = 2\n+++\nx", "Trip", {"n": 2}, 0),
            ("---\nroom: 007\nland: no\nn: 2\n---\nx", "", {"room": "007", "land": "no", "n": 2}, 0),
            ("---\ndate: 03/04/2025\n---\nx", "", {"date": "03/04/2025"}, 1),
            ("---\na: &a [1]\nb: *a\n---\nx", "", {}, 1),
            ("---\nBetween rules\n\n---\nx", "", {}, 0),
        ],
    )
    def test_markdown(self, source, title, metadata, reported):
        found = converted("markdown", source)
        assert (found.title, found.metadata, found.left_out.total()) == (title, metadata, reported)
        assert found.text.strip() == ("x" if metadata else source)


def test_slides_mail_books_and_other_word_processors(load):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Guests"
    for row, texts in zip(slide.shapes.add_table(3, 3, 0, 10**7, 9, 9).table.rows, GUESTS, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    mail = EmailMessage()
    mail["Subject"], mail["Date"] = "Größe", "Tue, 04 Mar 2025 10:00:00 +0000"
    mail.set_content("Café at ten", charset="latin-1")
    mail.add_attachment(b"x", "image", "png", filename="a.png")
    text = odfdo.Document("text")
    text.body.extend([odfdo.Header(1, "Terms"), odfdo.Paragraph("A well-known rule.")])

    def book(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("mimetype", "application/epub+zip")
            archive.writestr(
                "META-INF/container.xml", '<container><rootfiles><rootfile full-path="b.opf"/></rootfiles></container>'
            )
            archive.writestr(
                "b.opf",
                '<package><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
                '<spine><itemref idref="a"/></spine></package>',
            )
            archive.writestr("a.xhtml", "<html><body><h1>Poems</h1><p>Rain falls.</p></body></html>")

    for name, data, title, part in [
        ("a.pptx", saved(deck.save), "Guests", "| Nora | yes | |"),
        ("a.eml", bytes(mail), "Größe", "Café at ten"),
        ("cr.eml", b"Subject: Old Mac\rFrom: a@example.org\r\rTea at four\r", "Old Mac", "Tea at four"),
        ("a.odt", saved(text.save), "Terms", "# Terms\n\nA well-known rule."),
        ("a.epub", saved(book), "Poems", "# Poems\n\nRain falls."),
        ("a.rtf", r"{\rtf1\ansi Caf\'e9 {\strike 900} 750\par}", "a", "Café ~~900~~ 750"),
        ("a.mdc", "---\nalwaysApply: true\n---\n# Rules", "Rules", "# Rules"),
    ]:
        assert counts(load(name, data, user="ana")) == (1, 0, 0), name
        assert part in Doc.objects.get(title=title).content
    assert Doc.objects.get(title="Größe").occurred_at == datetime(2025, 3, 4, 10, tzinfo=UTC)
    assert all(load(f"cut.{suffix}", b"PK\x03\x04", user="ana").refused for suffix in ("pptx", "odt", "epub", "rtf"))


@pytest.mark.system
@pytest.mark.no_database
def test_a_printed_page_in_scripts_that_run_from_the_right():
    lines = ["שלום עולם, המחיר הוא 750 שקלים.", "مرحبا بالعالم، السعر هو 750 دينار."]

    def printed():
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_content("".join(f"<p dir=rtl>{line}" for line in lines))
            return page.pdf()

    with ThreadPoolExecutor(1) as thread:
        assert converted("pdf", thread.submit(printed).result()).text == "\n\n".join(lines)


def test_front_matter(load):
    load("a.md", "---\ntitle: Trip\ndate: 2025-03-04\ntags: [rail]\n---\nTo Porto", user="ana")
    doc = Doc.objects.get()
    assert (doc.title, doc.content, doc.metadata["tags"]) == ("Trip", "To Porto", ["rail"])
    assert doc.occurred_at == datetime(2025, 3, 4, tzinfo=UTC)


def test_nothing_that_a_file_links_to_is_fetched(load, tmp_path):
    (tmp_path / "private").write_text("hunter2")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for n, url in enumerate([f"http://127.0.0.1:{server.getsockname()[1]}/", (tmp_path / "private").as_uri()]):
            entity = f'<!DOCTYPE x SYSTEM "{url}" [<!ENTITY e SYSTEM "{url}">]>'
            picture = (
                "<w:r><w:drawing><wp:inline><a:graphic><a:graphicData><pic:pic><pic:blipFill><a:blip r:link='i'/>"
                "</pic:blipFill></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
            )
            link = f'<Relationship Id="i" Type="{RELATION}/image" Target="{url}" TargetMode="External"/>'
            files = {
                "html": f'{entity}<link rel=stylesheet href="{url}"><p>&e;'
                f'<img src="{url}"><iframe src="{url}"></iframe>',
                "md": f"![]({url})",
                "eml": f'Subject: x{n}\nContent-Type: text/html\n\n<p>x<img src="{url}">',
                "rtf": rf'{{\rtf1 x{{\field{{\*\fldinst INCLUDETEXT "{url}"}}}}\par}}',
                "docx": word(f"<w:p>{run('x')}{picture}</w:p>", link),
                "pdf": pdf("x", finish=lambda writer, url=url: writer.add_uri(0, url, (0, 0, 9, 9))),
            }
            for suffix, data in files.items():
                assert counts(load(f"{n}.{suffix}", data, user="ana")) == (1, 0, 0)
            assert load("entity.docx", word(f"<w:p>{run('&e;')}</w:p>", prolog=entity), user="ana").refused
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not Doc.objects.filter(content__contains="hunter2").exists()


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("locked.pdf", pdf("x", finish=lambda writer: writer.encrypt("key")), "locked with a password"),
        ("cut.pdf", pdf("x")[:200], "may be damaged"),
        ("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600), "locked with a password"),
        ("cut.docx", word("")[:200], "may be damaged"),
        ("deep.html", "<div>" * 3000 + "x", "nested too deeply"),
        ("long.html", "<p>x" * 500_001, "split it"),
        ("wide.html", "<table>" + "<tr><td colspan=9999 rowspan=9999>x" * 200, "split it"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_bad_document_names_the_cause(load, name, data, problem):
    assert problem in load(name, data, user="ana").problems[0]


def test_a_file_is_one_doc_wherever_it_comes_from(load, api, tmp_path):
    def upload(text):
        report = api.post("/import?user=ana", files={"file": ("a.txt", text)}).json()
        return report["added"] + report["changed"]

    for folder in ("copy", "moved", "other"):
        (tmp_path / folder).mkdir()
    assert [load(name, "one", user="ana").added for name in ("a.txt", "copy/a.txt")] == [1, 0]
    assert [upload("one"), upload("two"), upload("three"), upload("three")] == [0, 1, 1, 0]
    assert load("other/a.txt", "four", user="ana").added == 1
    (tmp_path / "a.txt").unlink()
    assert [load("moved/a.txt", text, user="ana").changed for text in ("one", "edited")] == [0, 1]
    assert sorted(Doc.objects.values_list("content", flat=True)) == ["edited", "four", "three"]
    assert load("a.txt", "two", user="ben").added == 1


def test_a_doc_that_has_no_digest_is_replaced_by_the_file_at_its_path(store, load, tmp_path):
    store.add_doc("a", "Go", user="ana", key=str(tmp_path.resolve() / "a.md"), metadata={"file": "a.md"})
    load("a.md", "# Go", user="ana")
    assert list(Doc.objects.values_list("content", flat=True)) == ["# Go"]
