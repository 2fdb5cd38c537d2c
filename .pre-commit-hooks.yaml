- id: sitemapkit
  name: sitemapkit check
  description: Check the sitemaps of a built site, offline. Give its folder in `args`.
  entry: sitemapkit check
  language: python
  args: [.]
  # A child cannot be judged without its index, so the whole folder is checked.
  pass_filenames: false
  # A pattern of files would miss the commit that only deletes a child.
  always_run: true
