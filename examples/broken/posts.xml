<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://example.com/blog/first-frost/</loc><lastmod>15/10/2026</lastmod></url>
  <url><loc>https://example.com/blog/?tag=roses&page=2</loc><lastmod>2026-10-02</lastmod></url>
  <url><loc>https://example.com/about/</loc><lastmod>2026-03-02</lastmod></url>
</urlset>
