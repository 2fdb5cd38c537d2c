"""Generated sites. Every one is a function of its name and its address alone."""

import gzip
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_WORDS = re.findall(
    r"\w+",
    "red blue green winter summer leather cotton steel oak garden kitchen travel running "
    "classic modern compact deluxe organic wireless handmade vintage shoes jacket table lamp "
    "kettle backpack camera guide review",
)
_FOREIGN = (
    "%E6%9D%B1%E4%BA%AC",
    "caf%C3%A9",
    "%D0%BC%D0%BE%D1%81%D0%BA%D0%B2%D0%B0",
    "東京タワー",
    "été",
)
_LANGUAGES = ("en", "de", "fr")
_SITEMAP = "http://www.sitemaps.org/schemas/sitemap/0.9"
_EXTENSIONS = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}


class Page(NamedTuple):
    base: str
    number: int
    slug: str
    date: str

    @property
    def loc(self) -> str:
        return f"{self.base}/{self.slug}"


def page(base: str, number: int) -> Page:
    bits = number * 0x9E3779B97F4A7C15 % 2**64
    words = [_WORDS[(bits >> shift) % len(_WORDS)] for shift in (8, 16, 24, 32)]
    day = f"2026-{bits % 12 + 1:02}-{(bits >> 40) % 28 + 1:02}"
    time = f"{(bits >> 45) % 24:02}:{(bits >> 50) % 60:02}:{(bits >> 56) % 60:02}"
    return Page(base, number, f"{words[0]}/{'-'.join(words[1:])}-{number}", f"{day}T{time}+00:00")


def _entry(p: Page, loc: str | None = None, extra: str = "", date: str | None = None) -> str:
    return (
        f"  <url>\n    <loc>{loc or p.loc}</loc>{extra}\n    <lastmod>{date or p.date}</lastmod>\n"
        f"    <changefreq>weekly</changefreq>\n"
        f"    <priority>0.{p.number % 9 + 1}</priority>\n  </url>\n"
    )


def _image(p: Page) -> str:
    loc = f"https://cdn.example.net/{p.slug}.jpg"
    return f"\n    <image:image>\n      <image:loc>{loc}</image:loc>\n    </image:image>"


def _translated(p: Page, own: int, original: int, images: int) -> str:
    slug = page(p.base, original).slug
    links = "".join(
        f'\n    <xhtml:link rel="alternate" hreflang="{code}" href="{p.base}/{code}/{slug}"/>'
        for code in _LANGUAGES
    )
    return _entry(p, f"{p.base}/{_LANGUAGES[own]}/{slug}", links + _image(p) * images)


def _by_language(p: Page) -> str:
    """Each language in files of its own, so that every return link lies in another file.

    One entry in 1,000 is instead a page that every file lists.
    """
    child, place = divmod(p.number, 50_000)
    if place % 1_000 == 999:
        return _entry(page(p.base, place))
    return _translated(p, child % 3, child // 3 * 50_000 + place, images=0)


def _video(p: Page) -> str:
    fields = {
        "thumbnail_loc": f"{p.loc}.jpg",
        "title": p.slug,
        "description": f"All about {p.slug} &amp; more",
        "content_loc": f"{p.loc}.mp4",
        "duration": p.number % 900 + 1,
        "publication_date": p.date,
        "tag": "review",
    }
    inner = "".join(
        f"\n      <video:{name}>{value}</video:{name}>" for name, value in fields.items()
    )
    return _entry(p, extra=f"\n    <video:video>{inner}\n    </video:video>")


def _news(p: Page) -> str:
    publication = "<news:name>The Example</news:name><news:language>en</news:language>"
    return _entry(
        p,
        extra=f"\n    <news:news><news:publication>{publication}</news:publication>\n      "
        f"<news:publication_date>{p.date}</news:publication_date>\n      "
        f"<news:title>{p.slug}</news:title></news:news>",
    )


SPELLINGS: dict[str, Callable[[Page], str]] = {
    "plain": _entry,
    "one-line": lambda p: "".join(_entry(p).split()),
    "crlf": lambda p: _entry(p).replace("\n", "\r\n"),
    "cdata": lambda p: _entry(p, f"<![CDATA[{p.loc}]]>"),
    "comments": lambda p: f"  <!-- page {p.number} -->\n{_entry(p)}",
    "prefixed": lambda p: _entry(p).replace("<", "<s:").replace("<s:/", "</s:"),
    "escaped": lambda p: _entry(p, f"{p.loc}?a=1&amp;b=2"),
    "non-ascii": lambda p: _entry(p, f"{p.loc}/{_FOREIGN[p.number % 5] * 4}"),
    "images": lambda p: _entry(p, extra=_image(p) * 2),
    "hreflang": lambda p: _translated(p, p.number % 3, p.number // 3, images=3),
    "languages": _by_language,
    "video": _video,
    "news": _news,
    "one-repair": lambda p: _entry(p, f"{p.loc}?a=1&b=2" if p.number % 10_000 == 7 else None),
    "all-repairs": lambda p: _entry(p, f"{p.loc}?a=1&b=2"),
    "one-unclosed": lambda p: _entry(p).replace("</lastmod>", "", p.number % 10_000 == 7),
    "all-unclosed": lambda p: _entry(p).replace("</lastmod>", ""),
    "bad-dates": lambda p: _entry(p, date="15/10/2026"),
    "relative": lambda p: _entry(p, f"/{p.slug}"),
    "duplicates": lambda p: _entry(page(p.base, p.number % 50_000)),
    "text": lambda p: p.loc + "\n",
    "rss": lambda p: (
        f"<item><title>{p.slug}</title><link>{p.loc}</link><pubDate>"
        f"Thu, {p.date[8:10]} Oct 2026 {p.date[11:19]} +0000</pubDate></item>\n"
    ),
    "atom": lambda p: (
        f'<entry><title>{p.slug}</title><link href="{p.loc}"/><updated>{p.date}</updated></entry>\n'
    ),
}
MIXED = ("plain", "one-line", "crlf", "cdata", "comments", "escaped", "images", "hreflang")


def _document(spelling: str, body: str) -> str:
    if spelling == "text":
        return body
    used = "".join(
        f' xmlns:{p}="{uri}"' for p, uri in _EXTENSIONS.items() if f"<{p}:" in body[:5000]
    )
    start, end = {
        "rss": ('<rss version="2.0"><channel>', "</channel></rss>"),
        "atom": ('<feed xmlns="http://www.w3.org/2005/Atom">', "</feed>"),
        "prefixed": (f'<s:urlset xmlns:s="{_SITEMAP}">', "</s:urlset>"),
    }.get(spelling, (f'<urlset xmlns="{_SITEMAP}"{used}>', "</urlset>"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{start}\n{body}{end}\n'


def write_copies(folder: Path, base: str, children: int) -> None:
    """Far quicker than `write_site`: one child, copied into many sections."""
    from isal import igzip

    folder.mkdir(parents=True, exist_ok=True)
    model = _document(
        "plain", "".join(_entry(page(f"{base}/@", n)) for n in range(50_000))
    ).encode()
    for child in range(children):
        (folder / f"{child}.xml.gz").write_bytes(
            igzip.compress(model.replace(b"@", b"%d" % child), 1)
        )
    listed = "".join(f"<sitemap><loc>{base}/{n}.xml.gz</loc></sitemap>\n" for n in range(children))
    (folder / "sitemap.xml").write_text(
        f'<sitemapindex xmlns="{_SITEMAP}">\n{listed}</sitemapindex>'
    )


def write_site(
    folder: Path, base: str, children: int, entries: int, spellings: list[str], zipped: bool
) -> int:
    """Returns the bytes of the children, uncompressed. They take the spellings in turn."""
    folder.mkdir(parents=True, exist_ok=True)
    listed, size = [], 0
    for child in range(children):
        spelling = spellings[child % len(spellings)]
        pages = (page(base, number) for number in range(child * entries, (child + 1) * entries))
        content = _document(spelling, "".join(map(SPELLINGS[spelling], pages))).encode()
        name = f"part-{child}.{'txt' if spelling == 'text' else 'xml'}{'.gz' * zipped}"
        (folder / name).write_bytes(gzip.compress(content, 6) if zipped else content)
        listed.append(f"<sitemap><loc>{base}/{name}</loc><lastmod>2026-12-31</lastmod></sitemap>\n")
        size += len(content)
    index = f'<sitemapindex xmlns="{_SITEMAP}">\n{"".join(listed)}</sitemapindex>\n'
    (folder / "sitemap.xml").write_text(index)
    return size
