<?xml version="1.0" encoding="UTF-8"?>
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <sitemap><loc>https://example.com/pages.xml</loc><lastmod>2026-10-15</lastmod></sitemap>
  <sitemap><loc>https://example.com/posts.xml</loc><lastmod>2026-11-05</lastmod></sitemap>
</sitemapindex>
