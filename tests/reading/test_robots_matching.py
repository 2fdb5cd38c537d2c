import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from protego import Protego

from sitemapkit.read.robots import parse_robots

PATHS = st.text("ab/.", max_size=4).map("/x{}".format)
PATTERNS = st.tuples(st.text("ab/.*", max_size=3), st.sampled_from(["", "$"])).map(
    lambda p: "/x" + "".join(p)
)
RULES = st.lists(
    st.tuples(st.sampled_from(["Allow", "disallow"]), PATTERNS), min_size=1, max_size=4
)
GROUPS = st.lists(st.tuples(st.sampled_from(["*", "Googlebot", "bingbot"]), RULES), max_size=3)


def blocked(text, *paths):
    return parse_robots(text.encode()).blocking_rule(pl.Series(paths)).is_not_null().to_list()


@settings(max_examples=300)
@given(GROUPS, st.lists(PATHS, min_size=1, max_size=6))
def test_matching_equals_protego(groups, paths):
    text = "".join(
        f"User-agent: {agent}\n" + "".join(f"{kind}: {pattern}\n" for kind, pattern in rules)
        for agent, rules in groups
    )
    reference = Protego.parse(text)
    expected = [not reference.can_fetch(f"https://example.com{p}", "Googlebot") for p in paths]
    assert blocked(text, *paths) == expected


def test_percent_encoding_is_normalised_on_both_sides():
    text = "User-agent: *\nDisallow: /café\nDisallow: /%7Eme\nDisallow: /a%2Fb"
    paths = ("/caf%c3%a9", "/café", "/~me", "/%7eme", "/a%2fb", "/a/b")
    assert blocked(text, *paths) == [True, True, True, True, True, False]


def test_another_google_crawlers_group_does_not_apply():
    assert blocked("\ufeffUser-agent: Googlebot-Image\nDisallow: /", "/a") == [False]


def test_thousands_of_rules_and_a_line_of_wildcards():
    rules = "".join(f"Disallow: /*/{n}$\nAllow: /keep/{n}$\n" for n in range(3_000))
    text = f"User-agent: *\nDisallow: /{'a*' * 20_000}\n{rules}"
    assert blocked(text, "/x/2999", "/keep/7", "/x/3000") == [True, False, False]
