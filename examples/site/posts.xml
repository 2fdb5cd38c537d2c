<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://example.com/blog/first-frost/</loc><lastmod>2026-10-02</lastmod></url>
  <url><loc>https://example.com/blog/pruning-roses/</loc><lastmod>2026-08-21</lastmod></url>
  <url><loc>https://example.com/blog/seed-list/</loc><lastmod>2026-01-30</lastmod></url>
</urlset>
