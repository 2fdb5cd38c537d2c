"""One module a subject. Each rule is whole in one place: text, examples and checks."""
