import csv
import io
import json
from unittest import mock

import fastexcel
import openpyxl
import polars as pl
import pytest

import sitemapkit
from sitemapkit.report.tables import write_table
from tests.support.server import Reply
from tests.support.xml import entry, index, urlset

S = "https://example.com"
IMAGE = "<image:image><image:loc>{}</image:loc></image:image>"
VIDEO = (
    "<video:video><video:title>T</video:title><video:tag>a</video:tag><video:tag>b</video:tag>"
    '<video:restriction relationship="deny">CA</video:restriction>'
    '<video:price currency="EUR">1.99</video:price></video:video>'
)
RICH = urlset(
    entry(f"{S}/é?a=1&amp;b", "<lastmod>15/10/2026</lastmod><priority>0.50</priority>" + VIDEO),
    entry(f"{S}/b", "<changefreq>=1+1</changefreq>"),
).encode()


def rows_of(path):
    match path.suffix:
        case ".csv":
            return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))
        case ".json":
            return json.loads(path.read_bytes())
        case ".jsonl":
            return [json.loads(line) for line in path.read_bytes().splitlines()]
        case ".parquet":
            return pl.read_parquet(path).to_dicts()
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("extension", ["csv", "json", "jsonl", "parquet", "xlsx"])
def test_each_table_format_keeps_every_value_as_written(tmp_path, extension):
    sitemapkit.urls(RICH).write(path := tmp_path / f"out.{extension}")
    first, second = rows_of(path)
    assert list(first)[:5] == ["loc", "lastmod", "changefreq", "priority", "sitemap"]
    assert (first["loc"], first["lastmod"], first["priority"]) == (
        f"{S}/é?a=1&b",
        "15/10/2026",
        "0.50",
    )
    assert not second["priority"]
    assert second["changefreq"] == ("'=1+1" if extension == "csv" else "=1+1")
    (video,) = json.loads(first["videos"]) if extension in ("csv", "xlsx") else first["videos"]
    assert (video["tags"], video["restriction_relationship"]) == (["a", "b"], "deny")
    assert video["other"] == [{"path": "price", "value": "1.99", "attributes": 'currency="EUR"'}]


def test_xlsx_holds_no_formula_and_goes_on_to_further_sheets(tmp_path):
    with mock.patch("sitemapkit.report.xlsx.SHEET_ROWS", 2):
        sitemapkit.urls(RICH).write(tmp_path / "out.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets
    assert [sheet["A2"].value for sheet in sheets] == [f"{S}/é?a=1&b", f"{S}/b"]
    assert sheets[1]["C2"].data_type == "s"


def test_a_url_stays_on_one_line_and_cannot_drive_a_terminal():
    stream = io.BytesIO()
    sitemapkit.urls(urlset(f"{S}/a\nb").encode(), f"{S}/c\x1b[2J".encode()).write(stream)
    assert stream.getvalue().decode() == f"{S}/a%0Ab\n{S}/c%1B[2J\n"


def test_a_repeated_page_keeps_a_row_only_where_it_adds_something():
    page = f"{S}/a"
    data = urlset(page, page, *(entry(page, IMAGE.format(name)) for name in "xxy")).encode()
    images = sitemapkit.urls(data).to_polars()["images"].to_list()
    assert [found and found[0]["loc"] for found in images] == [None, "x", "y"]
    assert list(sitemapkit.urls(data)) == [page]
    assert len(list(sitemapkit.urls(data, keep_duplicates=True))) == 5


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"include": "/(a|b)"}, "ab"),
        ({"include": ["*/a", "/c$"], "exclude": "/a$"}, "c"),
        ({"since": "2026-10-15"}, "bc"),
        ({"since": "2026-10-15", "undated": False}, "b"),
        ({"since": "2026-10-15T09:00:00Z"}, "c"),
    ],
)
def test_filters(filters, kept):
    dates = {"a": "2026-10-14", "b": "2026-10-15T10:00:00+02:00"}
    data = urlset(
        *(entry(f"{S}/{n}", f"<lastmod>{d}</lastmod>") for n, d in dates.items()), f"{S}/c"
    )
    assert list(sitemapkit.urls(data.encode(), **filters)) == [f"{S}/{name}" for name in kept]


def test_the_output_file_is_left_alone_if_nothing_could_be_read(site, cli, tmp_path):
    (tmp_path / "out.txt").write_text("old")
    site["/sitemap.xml"] = index(site / "gone.xml")
    assert cli("urls", site / "sitemap.xml", "-o", "out.txt").returncode == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", "old")]


def test_urls_stream_before_a_slow_child_arrives(site):
    site["/sitemap.xml"] = index(site / "a.xml", site / "slow.xml")
    site["/a.xml"] = urlset(site / "1")
    site["/slow.xml"] = lambda _: site.closing.wait() and Reply()
    assert next(iter(sitemapkit.urls(site / "sitemap.xml"))) == site / "1"


def test_the_log_of_many_failures_is_condensed(site, cli):
    site["/sitemap.xml"] = index(*(site / f"{n}.xml" for n in range(200)))
    log = cli("urls", site / "sitemap.xml").stderr
    assert len(log.splitlines()) < 30
    assert "175 more failed: HTTP 404" in log


def test_csv_keeps_a_direction_mark_inside_a_list(tmp_path):
    data = urlset(entry(f"{S}/a", IMAGE.format("x\u202by"))).encode()
    sitemapkit.urls(data).write(path := tmp_path / "out.csv")
    assert "\u202b" not in path.read_text("utf-8")
    assert json.loads(rows_of(path)[0]["images"]) == [{"loc": "x\u202by"}]


@pytest.mark.parametrize("values", [[], [None, "=1+1", "007", "TRUE", " a\x1b ", "_x0041_", "é😀"]])
def test_xlsx_cells_come_back_as_written_under_their_header(values):
    table, stream = pl.DataFrame({"loc": values}, {"loc": pl.String}), io.BytesIO()
    table = table.with_columns(sitemap=pl.lit("s"))
    write_table([table], table.schema, "xlsx", stream)
    sheet = fastexcel.read_excel(stream.getvalue()).load_sheet(0, dtypes="string")
    assert sheet.to_polars().equals(table)
