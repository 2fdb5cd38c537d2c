"""The column-wise reader against a plain walk of an lxml tree, on every legal spelling."""

import gzip
import re
from unittest import mock
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import sitemapkit
from sitemapkit.protocol.vocabulary import NAMESPACES
from tests.support.xml import entry, urlset

SPACE = st.sampled_from(["", "", " ", "\n", "\r\n  ", "\t"])
NOISE = st.one_of(
    SPACE,
    st.sampled_from(
        ["<!-- <url><loc>no</loc></url> -->", "<!--\n-->", "<?pi </url> ?>", "<!-- ]]> -->"]
    ),
)
TEXT = st.text("ab/?&<>'\"]=;#%!-é東😀 ", max_size=8)


@st.composite
def spelled(draw, value):
    """The value, cut into runs that are each escaped in their own way."""
    cuts = sorted(draw(st.lists(st.integers(0, len(value)), max_size=2)))
    runs = []
    for start, end in zip([0, *cuts], [*cuts, len(value)], strict=True):
        run = value[start:end]
        ways = [
            escape(run),
            "".join(f"&#{ord(c)};" for c in run),
            "".join(f"&#x{ord(c):X};" for c in run),
        ]
        if "]" not in value:
            ways += [f"<![CDATA[{run}]]>", run.replace("&", "&amp;").replace("<", "&lt;")]
        runs.append(draw(st.sampled_from(ways)) + draw(st.sampled_from(["", "", "<!--c\n-->"])))
    return draw(SPACE) + "".join(runs) + draw(SPACE)


@st.composite
def documents(draw, foreign="<loc>foreign</loc>"):
    s, i, x = draw(
        st.sampled_from([("", "image:", "xhtml:"), ("s:", "i:", "h:"), ("", "xhtml:", "image:")])
    )

    def element(name, inner, attributes=""):
        return f"<{name}{attributes}{draw(SPACE)}>{inner}</{name}{draw(SPACE)}>{draw(NOISE)}"

    def field(name, value):
        return element(name, draw(spelled(value)), draw(st.sampled_from(["", "", ' a="x>y"'])))

    entries = []
    for number in range(draw(st.integers(0, 5))):
        fields = [field(f"{s}loc", f"https://example.com/{number}{draw(TEXT)}")]
        for name in draw(
            st.sets(st.sampled_from(["lastmod", "changefreq", "priority"])).map(sorted)
        ):
            fields.append(draw(st.sampled_from([field(s + name, draw(TEXT)), f"<{s}{name}/>"])))
        for _ in range(draw(st.integers(0, 2))):
            fields.append(element(f"{i}image", field(f"{i}loc", "i" + draw(TEXT))))
        for _ in range(draw(st.integers(0, 2))):
            href = quoteattr("h" + draw(TEXT))
            pairs = draw(st.permutations(['rel="alternate"', "hreflang = 'de'", f"href={href}"]))
            joined = draw(st.sampled_from([" ", "\n"])).join(pairs)
            fields.append(
                f"<{x}link {joined}" + draw(st.sampled_from(["/>", " />", f"></{x}link>"]))
            )
        if draw(st.booleans()):
            fields.append(f'<PageMap xmlns="urn:other">{foreign}</PageMap>')
        entries.append(element(f"{s}url", draw(NOISE) + "".join(draw(st.permutations(fields)))))
    declarations = "".join(
        f' xmlns{prefix and ":"}{prefix[:-1]}="{NAMESPACES[meant]}"'
        for prefix, meant in ((s, ""), (i, "image"), (x, "xhtml"))
    )
    prolog = draw(st.sampled_from(["", '<?xml version="1.0" encoding="utf-8"?>', "\ufeff"]))
    return (prolog + draw(NOISE) + element(f"{s}urlset", "".join(entries), declarations)).encode()


def by_lxml(data):
    names = {"s": NAMESPACES[""], "i": NAMESPACES["image"], "x": NAMESPACES["xhtml"]}

    def text(parent, path):
        found = parent.find(path, names)
        return None if found is None else found.xpath("string()").strip()

    return [
        (
            *(text(url, f"s:{name}") for name in ("loc", "lastmod", "changefreq", "priority")),
            [text(image, "i:loc") for image in url.findall("i:image", names)],
            [
                (link.get("hreflang"), link.get("href").strip())
                for link in url.findall("x:link", names)
            ],
        )
        for url in etree.fromstring(data).findall("s:url", names)
    ]


def by_sitemapkit(data):
    result = sitemapkit.urls(data, keep_duplicates=True)
    rows = [
        (
            *(row[name] for name in ("loc", "lastmod", "changefreq", "priority")),
            [image["loc"] for image in row["images"] or ()],
            [(link["hreflang"], link["href"]) for link in row["alternates"] or ()],
        )
        for row in result.to_polars().iter_rows(named=True)
    ]
    return rows, result


def in_pieces_of(size):
    return mock.patch("sitemapkit.read.xml_pieces.PIECE_BYTES", size)


@settings(max_examples=150)
@given(
    documents("<loc>a</loc><url><loc>b</loc></url>"),
    st.sampled_from([1, 200, 10**6]),
    st.booleans(),
)
def test_the_reader_equals_lxml(data, piece_bytes, zipped):
    with in_pieces_of(piece_bytes):
        rows, result = by_sitemapkit(gzip.compress(data) if zipped else data)
    assert rows == by_lxml(data)
    assert result.complete
    assert result.sitemaps[0].defects == []


@settings(max_examples=150)
@given(documents(), st.floats(0, 1), st.sampled_from([1, 10**6]))
def test_a_cut_file_gives_only_whole_urls_and_says_that_it_is_cut(data, share, piece_bytes):
    whole = [row[0] for row in by_lxml(data)]
    with in_pieces_of(piece_bytes):
        result = sitemapkit.urls(data[: int(len(data) * share)])
        found = list(result)
    assert found == whole[: len(found)]
    assert found == whole or not result.complete


@settings(max_examples=150)
@given(
    documents(),
    st.floats(0, 1),
    st.sampled_from([b"&", b"<", b">", b"\0", b"\xff", b"</x>", b"<y>", b'"']),
)
def test_damage_never_raises_and_is_reported_when_lxml_rejects_it(data, share, stray):
    place = int(len(data) * share)
    damaged = data[:place] + stray + data[place:]
    report = sitemapkit.check(damaged)
    try:
        etree.fromstring(damaged)
    except etree.XMLSyntaxError as error:
        # An odd name for a namespace that is never used is well formed all the same.
        assert report.sitemaps[0].defects or "not a valid URI" in str(error)
    assert report.counts["urls"] == len(list(sitemapkit.urls(damaged)))


@pytest.mark.parametrize("piece_bytes", [1, 10**6])
@pytest.mark.parametrize("form", ["<!-- {} -->", "<note><![CDATA[{}]]></note>"])
def test_a_file_that_is_cut_in_a_comment_or_cdata_gives_none_of_it(form, piece_bytes):
    hidden = form.format("<url><loc>/no</loc></url> " * 2)
    data = urlset("/a", entry("/b", hidden), hidden, "/c").encode()
    with in_pieces_of(piece_bytes):
        for end in range(data.index(b"/b"), len(data), 3):
            assert "/no" not in list(sitemapkit.urls(data[:end])), data[:end]
        rootless = sitemapkit.urls(f"{entry('/a')}<!-- {entry('/no')}".encode())
        assert (list(rootless), rootless.complete) == (["/a"], False)


def _outcome(data):
    report = sitemapkit.check(data, all_findings=True)
    places = sorted((f.line or 0, f.entry or 0, f.rule) for f in report.findings)
    return sitemapkit.urls(data).to_polars().rows(), places, report.complete


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["</loc>", "</lastmod>", "</url>", "/", "", "", ""]), min_size=8),
    st.sampled_from(["\n", ""]),
)
def test_mending_by_shape_and_by_stretch_equals_mending_each_entry(dropped, line_end):
    fields = '<lastmod>2026-10-15</lastmod><xhtml:link hreflang="de" href="/{0}?a=b c"/>'
    entries = [entry(f"https://example.com/{n}", fields.format(n)) for n in range(len(dropped))]
    damaged = (
        text.replace('"/>', '">') if tag == "/" else text.replace(tag, "")
        for text, tag in zip(entries, dropped, strict=True)
    )
    data = urlset(*damaged).replace("\n", line_end).encode()
    with mock.patch("sitemapkit.read.salvage._VALUE", re.compile(b"(?!)()()")):
        expected = _outcome(data)
    assert [row[0] for row in expected[0]] == re.findall(r"https://example.com/\d+", data.decode())
    with mock.patch("sitemapkit.read.xml_pieces._STRETCH_BYTES", 200):
        assert _outcome(data) == expected
