<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://example.com/</loc><lastmod>2026-10-15</lastmod></url>
  <url><loc>https://example.com/about/</loc><lastmod>2026-03-02</lastmod></url>
</urlset>
