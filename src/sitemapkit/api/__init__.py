"""The public functions. They never print; the CLI and the web app are fronts on them."""
