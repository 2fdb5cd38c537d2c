import gzip
import zlib

import pytest

import sitemapkit
from tests.support.xml import NS, entry, urlset

A, B, C = (f"https://example.com/{name}" for name in "abc")


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    result = sitemapkit.urls(data, **options)
    urls = list(result)
    findings = sitemapkit.check(data, **options).findings
    return urls, [(f.rule, f.line) for f in findings], result.complete


@pytest.mark.parametrize(
    ("written", "url"),
    [
        (f"{B}?x=1&y=2&amp;z=3", f"{B}?x=1&y=2&z=3"),
        (f"{B}?x=1&region=eu&copy=2", f"{B}?x=1&region=eu&copy=2"),
        (f"{B}\x0b\x1fc", f"{B}%0B%1Fc"),
        (f"\x00{B}", B),
        (f"{B}]]>", B),
    ],
)
def test_a_repair_keeps_the_url_and_names_its_line(written, url):
    assert read(urlset(A, written, C)) == ([A, url, C], [("malformed-xml", 4)], True)


def test_bytes_that_are_not_utf8_are_kept_percent_encoded():
    data = urlset(A, f"{B}é").encode("latin-1")
    assert read(data) == ([A, f"{B}%E9"], [("wrong-encoding", 4)], True)


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-16", "windows-1252"])
def test_a_declared_encoding_is_read_and_reported(encoding):
    urls, findings, complete = read(urlset(f"{A}é").replace("UTF-8", encoding).encode(encoding))
    assert (urls, findings[0], complete) == ([f"{A}é"], ("wrong-encoding", 1), True)


@pytest.mark.parametrize(
    "broken",
    [
        f"<url><loc>{B}</url>",
        f"<url><loc>{B}<loc></url>",
        f"<url><loc>{B}</loc>",
        f"<url><loc>{B}</loc</url>",
        f"<url><![CDATA[<loc>{B}</loc></url>",
    ],
)
def test_an_entry_with_a_missing_end_tag_is_recovered(broken):
    assert read(urlset(A, broken, C)) == ([A, B, C], [("malformed-xml", 4)], True)


def test_a_file_cut_anywhere_never_gives_half_a_url():
    data = urlset(A, entry(f"{B}/long", "<lastmod>2026-10-15</lastmod>"), C)
    for end in range(len(data.rstrip()) - 1):
        result = sitemapkit.urls(data[:end].encode())
        urls = list(result)
        assert urls == [A, f"{B}/long", C][: len(urls)]
        assert len(urls) >= data[:end].count("</loc>")
        assert not result.complete


def test_lines_stay_exact_past_65535_and_after_repairs():
    many = [f"<url>\n<loc>{A}{n}</loc>\n<!--\n-->{' ' * 100}</url>" for n in range(40_000)]
    text = urlset(f"{A}?a&b", *many, f"{B}?c&d", entry(C, "\n<priority>2</priority>"))
    assert read(text)[1] == [
        ("malformed-xml", 3),
        ("malformed-xml", 160_004),
        ("invalid-priority", 160_006),
    ]


def test_a_one_line_file_gives_the_number_of_the_entry():
    data = urlset(A, f"{B}?a&b", entry(C, "<priority>2</priority>")).replace("\n", "").encode()
    report = sitemapkit.check(data)
    assert [(f.line, f.entry) for f in report.findings] == [(1, 2), (1, 3)]
    assert "(entry 3)" in report.render()


def test_entities_of_a_doctype_are_neither_expanded_nor_fetched(site):
    doctype = (
        f'<!DOCTYPE urlset SYSTEM "{site.url}" [<!ENTITY a "x"><!ENTITY b SYSTEM "{site.url}">]>'
    )
    text = f'{doctype}<urlset xmlns="{NS}">{entry(A)}{entry(B + "&a;")}{entry(C + "&b;")}</urlset>'
    urls, findings, complete = read(text)
    assert (urls, complete, site.requests) == ([A], False, [])
    assert {rule for rule, _ in findings} == {"malformed-xml"}


def test_output_before_the_xml_is_one_finding():
    assert read("<b>Warning</b>: oops\n" + urlset(A)) == ([A], [("malformed-xml", 1)], True)


@pytest.mark.parametrize("size", [1, 40, 10_000])
def test_gzip_in_several_members_is_read_whole(size):
    data = urlset(*(f"{A}{n}" for n in range(500))).encode()
    members = b"".join(gzip.compress(data[n : n + size]) for n in range(0, len(data), size))
    assert read(members) == ([f"{A}{n}" for n in range(500)], [], True)


def test_cut_gzip_gives_its_whole_urls_and_one_finding():
    wanted = [f"{A}{n * 7919}" for n in range(2000)]
    urls, findings, complete = read(gzip.compress(urlset(*wanted).encode())[:4000])
    assert len(urls) > 500
    assert (urls, [rule for rule, _ in findings], complete) == (
        wanted[: len(urls)],
        ["bad-gzip"],
        False,
    )


def test_damaged_gzip_gives_no_urls_since_any_may_be_wrong():
    packed = bytearray(gzip.compress(urlset(A, B).encode(), zlib.Z_NO_COMPRESSION))
    packed[packed.index(b"com/a") + 4] = ord("z")
    assert read(bytes(packed)) == ([], [("bad-gzip", None)], False)


def test_a_text_sitemap_as_people_type_it():
    urls, findings, complete = read(f"\ufeffOur pages\r\n\r\n  {A}  \r\n{B}?a=1&b=2\r{C}")
    assert (urls, findings, complete) == ([A, f"{B}?a=1&b=2", C], [("invalid-url", 1)], True)


def test_feeds_give_their_links_and_dates():
    rss = f"<rss><channel><link>{C}</link><item><link>{A}</link>"
    rss += "<pubDate>Thu, 15 Oct 2026 14:30:00 +0200</pubDate></item></channel></rss>"
    atom = f'<feed xmlns="http://purl.org/atom/ns#"><entry><link rel="edit" href="{C}"/>'
    atom += f'<link href="{B}"/><modified>2026-10-15T00:00:00Z</modified></entry></feed>'
    table = sitemapkit.urls(rss.encode(), atom.encode()).to_polars()
    assert table["loc", "lastmod"].rows() == [
        (A, "2026-10-15T14:30:00+02:00"),
        (B, "2026-10-15T00:00:00Z"),
    ]


def test_upper_case_tags_are_read_and_reported():
    urls, findings, _ = read(f'<URLSET xmlns="{NS}"><URL><LOC>{A}</LOC></URL></URLSET>')
    assert (urls, {rule for rule, _ in findings}) == ([A], {"wrong-tag-case"})


def test_placeholders_are_reported_and_never_returned():
    urls, findings, _ = read(urlset("None", A, "undefined"), base_url="https://example.com")
    assert (urls, findings) == ([A], [("invalid-url", 3), ("invalid-url", 5)])


def test_a_raw_greater_than_sign_is_legal_anywhere():
    text = f'<urlset xmlns="{NS}">><url a=">"><loc>{A}?x=></loc></url></urlset>'
    assert list(sitemapkit.urls(text.encode())) == [f"{A}?x=>"]


@pytest.mark.parametrize("rest", ["", " --><urlset xml"])
def test_an_entry_in_a_comment_before_a_cut_root_is_no_entry(rest):
    assert read(f"<!-- {entry(A)}{rest}") == ([], [("malformed-xml", 1)], False)


@pytest.mark.parametrize(
    ("between", "complete"),
    [
        (",", True),
        (f"\n{B}\n", False),
        (f"&lt;url&gt;&lt;loc&gt;{B}&lt;/loc&gt;&lt;/url&gt;", False),
    ],
)
def test_text_between_entries_is_reported_and_a_url_in_it_is_a_loss(between, complete):
    assert read(urlset(entry(A) + between + entry(C))) == ([A, C], [("stray-text", 3)], complete)
    assert read(f'<urlset xmlns="{NS}">{between}</urlset>')[2] == complete


@pytest.mark.parametrize(
    ("written", "url"), [(f"\xa0{A}\u200b", A), (f"&lt;![CDATA[{A}]]&gt;", f"<![CDATA[{A}]]>")]
)
def test_a_full_url_with_junk_before_it_is_not_resolved_as_relative(written, url):
    assert read(urlset(written), base_url=C + "/") == ([url], [("invalid-url", 3)], True)


def test_a_feed_is_resolved_against_its_xml_base():
    feed = f'<feed xml:base="{A}/"><entry><link href="post"/></entry></feed>'
    assert read(feed)[0] == [f"{A}/post"]


def test_a_password_in_a_listed_url_is_in_no_finding():
    report = sitemapkit.check(urlset("https://me:s3cret@example.com/a b").encode())
    assert [finding.value for finding in report.findings] == ["https://example.com/a b"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (urlset(A, "<!-- "), urlset("<a/> -->", B)),
        (urlset(A, "<![CDATA["), urlset("<a/>]]>", B)),
        (urlset(A, "<group>"), urlset("</group>", B)),
        (urlset(A, f'</urlset><urlset xmlns="{NS}">', C), urlset(B)),
        (urlset(entry(A, "<x:a/>")), urlset(B).replace("<urlset", '<urlset xmlns:x="urn:x"')),
    ],
)
def test_small_files_that_are_judged_together_cannot_mend_each_other(first, second):
    def defects(*files):
        result = sitemapkit.urls(*(file.encode() for file in files))
        list(result)
        return [sitemap.defects for sitemap in result.sitemaps]

    assert defects(first) != [[]]
    assert defects(first, second) == defects(first) + defects(second)


def test_half_a_surrogate_pair_fails_the_file_and_raises_nothing():
    data = urlset(f"{A}+2AA-?a&b").replace("UTF-8", "utf-7").encode() + b"\xff"
    assert read(data) == ([], [("wrong-encoding", 1)], False)


def test_a_cut_file_keeps_the_entries_after_a_cdata_that_was_never_closed():
    data = urlset(entry(f"{A}").replace("<loc>", "<loc><![CDATA["), B, C)
    assert read(data[: data.index(C) + 9])[0] == [A, B]


@pytest.mark.parametrize(
    "broken",
    [
        "<<!--\n-->url><loc>/lost</loc></url>",
        "<url><loc>/lost<<!--\n-->/loc></url>",
        entry(B, "<last\x01mod>2026</lastmod>"),
        entry(B, "<prior-->ity>1</priority>"),
        entry(B, '<a b="1" b="2">'),
    ],
)
def test_a_tag_beyond_repair_costs_no_other_entry(broken):
    urls, findings, complete = read(urlset(A, broken, C))
    assert {A, C} <= set(urls) and "malformed-xml" in dict(findings)
    assert len(urls) == 3 or not complete


def test_a_second_root_is_seen_after_a_prefix_that_is_not_declared():
    urls, findings, _ = read(urlset(entry(A, "<x:a/>")) + urlset(B))
    assert (urls, sorted(dict(findings))) == ([A, B], ["malformed-xml", "wrong-namespace"])


def _whole_entry(number):
    page = f"{A}{number}?x=%b&amp;y={'z' * number}"
    links = "".join(
        f'\n<xhtml:link rel="alternate" hreflang="{code}" href="{page}{code}"/>'
        for code in ("de", "fr")
    )
    image = f"<image:image><image:loc>{page}.jpg</image:loc>\n<image:title>It's {number}"
    image += "</image:title></image:image>"
    return entry(page, f"{links}\n<lastmod>2026-10-{number % 28 + 1:02}</lastmod>{image}")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("</loc>", ""),
        ("</loc>", "<loc>"),
        ("</loc>", "</Loc>"),
        ("</lastmod>", ""),
        ("</image:loc>", ""),
        ("</image:title>", "<image:title>"),
        ("</image:image>", ""),
        ("</url>", ""),
        ('"/>', '">'),
    ],
)
def test_a_fault_of_the_template_costs_no_value_and_is_found_in_each_entry(right, wrong):
    whole = urlset(*map(_whole_entry, range(150)))
    result = sitemapkit.urls(whole.replace(right, wrong).encode())
    expected = sitemapkit.urls(whole.encode()).to_polars().drop("sitemap")
    assert result.to_polars().drop("sitemap").equals(expected)
    assert result.complete
    lines = [line for defect in result.sitemaps[0].defects for line in defect.lines]
    assert [(line - 3) // 5 for line in lines] == list(range(150))


@pytest.mark.parametrize(
    "broken",
    [
        f"<url><lo<c>{B}</loc_></url>",
        f"<url>{B}2026-10-15</lastmod></url>",
        f"<url><lastmod>2026</lastmod></ur:l>\n<ur l><loc>{B}</loc></url>",
        f"<url><loc>{A}</loc><lastmod><![CDATA[2026</lastmod></url><url><loc>{B}</loc><la]]></url>",
        f"<!-- old pages\n{entry(B)}<!-- new pages -->",
    ],
)
def test_a_url_that_damage_hides_makes_the_result_incomplete(broken):
    urls, findings, complete = read(urlset(A, broken, C))
    assert (urls, complete) == ([A, C], False)
    assert "malformed-xml" in dict(findings)


@pytest.mark.parametrize(
    "template",
    [
        "<url><loc><![CDATA[{}]]></loc></url>",
        "<url><loc>{}</loc><lastmod><![CDATA[2026-10-15]]></lastmod></url>",
    ],
)
def test_cdata_that_the_next_entry_closes_costs_neither_entry(template):
    entries = [template.format(url) for url in (A, B, C)]
    entries[1] = entries[1].replace("]]>", "")
    assert read(urlset(*entries)) == ([A, B, C], [("malformed-xml", 4)], True)


def test_cdata_may_hold_its_own_opener():
    assert read(urlset(entry(A, "<x:a xmlns:x='urn:x'><![CDATA[<![CDATA[]]></x:a>"))) == (
        [A],
        [],
        True,
    )


def test_an_entry_that_was_commented_out_is_no_loss_in_a_damaged_file():
    assert read(urlset(f"{A}?a&b", f"<!-- {entry(B)} --><!-- x -->"))[::2] == ([f"{A}?a&b"], True)


def _feed(*items):
    return f"<rss><channel><link>{C}</link>{''.join(items)}</channel></rss>"


@pytest.mark.parametrize(
    ("item", "urls", "complete"),
    [
        (f"<item><title>x<link>{B}</link></item>", [A, B], True),
        (
            f"<item><!--\n--><dc:creator xmlns:dc='urn:x'>x</dc:creator><link>{B}</link>",
            [A, B],
            True,
        ),
        (f"<item><guid>{B}</guid><title>x</item>", [A, B], True),
        (f"<item><link>{B}/<id></item>", [A], False),
        (f"<item><br><link>{B}</link></item>", [A], False),
        (f"<link>{B}</link></item>", [A], False),
        (f"<guid>{B}</guid></item>", [A], False),
        (f"<item><link><br>{B}</link></item>", [A], False),
    ],
)
def test_a_damaged_item_gives_its_url_or_says_that_it_is_lost(item, urls, complete):
    assert read(_feed(f"<item><link>{A}</link></item>", item))[::2] == (urls, complete)


def test_a_feed_that_quotes_a_feed_is_sound():
    quoted = f"<item><description>x</description></item><item><link>{B}</link><description>"
    text = f"<description><![CDATA[{quoted}<![CDATA[x]]]]><![CDATA[></description>]]></description>"
    urls, findings, complete = read(_feed(f"<item><link>{A}</link>{text}</item>"))
    assert (urls, complete, "malformed-xml" in dict(findings)) == ([A], True, False)


@pytest.mark.parametrize("closer", ["", "]>", "]]"])
def test_cdata_that_no_entry_closes_is_reported_in_each(closer):
    urls = [f"{url}?a[]&b" for url in (A, B, C)]
    data = urlset(*(f"<url><loc><![CDATA[{url}{closer}</loc></url>" for url in urls))
    assert read(data) == (
        urls,
        [("malformed-xml", n) for n in (3, 4, 5)] + [("unescaped-url", n) for n in (3, 4, 5)],
        True,
    )


def test_a_large_damaged_file_keeps_its_entry_numbers_and_its_instructions():
    many = [entry(f"{A}{n}").replace("</url>", "</url >", n % 2) for n in range(5_000)]
    hidden = f"<!-- {entry(C)} --><?old {entry(C) * 5_000} ?>"
    broken = [f"<url><loc>{B}{n}</url>" for n in range(2)]
    report = sitemapkit.check(
        urlset(broken[0], hidden, *many, broken[1]).replace("\n", "").encode()
    )
    assert [finding.entry for finding in report.findings] == [1, 5_002]
    assert report.counts["urls"] == 5_002
