"""A brand's colours, and its file."""

import random

import pytest
from msgspec import structs

from nvexplorer.document.brand import Brand
from nvexplorer.document.files.brands import dump_brand, load_brand, parse_brand
from nvexplorer.document.images import read_image
from nvexplorer.drawing.graphics.branding import Basics, derived, faint_colours, legible, with_colour
from nvexplorer.drawing.graphics.colours import Oklch
from nvexplorer.drawing.graphics.theme import load_theme, theme_of, themes
from nvexplorer.hardware.parts import Kind
from nvexplorer.support.errors import InputError
from tests.drawing.inspection import contrast

LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"><rect width="4" height="1"/></svg>'


def test_red_is_where_oklab_s_definition_puts_it():
    assert Oklch.of("#ff0000") == pytest.approx((0.628, 0.258, 29.23), abs=0.01)
    assert Oklch.of("#1c66c2").colour == "#1c66c2"


@pytest.mark.parametrize("seed", range(12))
def test_any_colours_can_be_made_into_a_theme_that_reads(seed):
    chance = random.Random(seed)
    basics = Basics(*(f"#{chance.randrange(2**24):06x}" for _ in range(2 + seed % 3)))
    given = theme_of(derived(basics))
    assert (given.background, given.accent, given.series[0]) == (basics.background, basics.accent, basics.accent)
    theme = theme_of(legible(derived(basics)))
    words = (theme.text, theme.dim, theme.warning, theme.fault, *theme.series)
    assert min(contrast(colour, theme.background) for colour in words) >= 4.5 and not faint_colours(theme)
    loads = [contrast(colour, theme.background) for colour in theme.load]
    assert loads == sorted(loads) and len(set(theme.series)) == 8


def test_gpus_take_the_brand_s_colour_unless_they_would_look_failed():
    def gpu(*colours):
        return theme_of(derived(Basics("#ffffff", *colours))).devices[Kind.GPU]

    assert gpu("#003087") == gpu("#c8102e", "#003087") == "#003087"
    assert Oklch.of(gpu("#c8102e")).chroma < 0.03


def test_a_colour_set_by_hand_outlasts_a_new_background():
    brand = with_colour(structs.replace(derived(Basics("#ffffff", "#003087")), footer="Lab"), "cpu", "#777700")
    brand = with_colour(brand, "background", "#000000")
    assert (brand.devices.cpu, brand.footer, brand.based_on) == ("#777700", "Lab", "dark")
    assert contrast(brand.text, "#000000") > 12


def test_the_built_in_themes_get_no_warning():
    assert not any(map(faint_colours, themes().values()))


def test_a_theme_file_lies_over_its_base(tmp_path):
    (tmp_path / "logo.svg").write_bytes(LOGO)
    path = tmp_path / "ours.toml"
    path.write_text('based_on = "light"\naccent = "#c8102e"\nlogo = "logo.svg"\n[devices]\ngpu = "#003087"')
    theme, light = load_theme(str(path)), themes()["light"]
    assert (theme.accent, theme.background, theme.load, theme.logo.aspect) == ("#c8102e", "#ffffff", light.load, 4)
    assert theme.devices == light.devices | {Kind.GPU: "#003087"}


def test_a_shared_file_holds_the_whole_brand(tmp_path):
    words = {"footer": 'é "q" \\ \x7f 😀 \n', "font": "思源宋体"}
    for brand in (Brand(), structs.replace(derived(Basics("#0a1f44", "#ffb81c")), logo=read_image(LOGO), **words)):
        assert parse_brand(dump_brand(brand), tmp_path) == brand


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("accent = #c8102e", "TOML"),
        ('accent = "red"', '"accent" is not a colour'),
        ('series = ["#112233", "#12"]', r'"series\[1\]" is not a colour'),
        ("series = []", '"series" is wrong'),
        ('devices = { gpus = "#112233" }', "Did you mean gpu"),
        ('based_on = "sepia"', '"dark", "light" or "print"'),
        ('logo = "../logo.svg"', "same folder"),
        ('logo = "https://example.invalid/logo.svg"', "same folder"),
        ('logo = "gone.png"', "gone.png cannot be read"),
        ('logo = "data:image/png;base64,%"', "damaged"),
        pytest.param("a = " + "[" * 9000, "TOML", id="deep"),
        pytest.param("a." * 20_000, "too big", id="long"),
    ],
)
def test_a_bad_theme_file_is_refused(tmp_path, text, reason):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml: .*{reason}"):
        load_brand(path)
