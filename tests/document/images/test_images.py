"""Images are checked and cleaned when they come in, and again when a document is opened."""

import base64
import json
import random
import struct
import zlib
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image, PngImagePlugin

from nvexplorer.document.brand import Brand
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.images import ImageKind, StoredImage, check_images, load_image, read_image
from nvexplorer.document.model import Document
from nvexplorer.support.errors import InputError

BOX = '<rect width="5" height="5"/>'


def svg(body, size='viewBox="0 0 20 10"', head=""):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{head}<svg {spaces} {size}>{body}</svg>".encode()


def saved(kind, size=(32, 16), mode="RGB", **keys):
    """Red on the left, and blue on the right."""
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    image.convert(mode).save(data := BytesIO(), kind, **keys)
    return data.getvalue()


def claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + (png := saved("PNG"))[24:29]
    return png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:]


def with_logo(data):
    file = {"format": "nvexplorer", "version": 2, "brand": {"logo": "a"}}
    return json.dumps(file | {"images": {"a": base64.b64encode(data).decode()}}).encode()


def test_a_photo_is_turned_upright_and_loses_what_is_private():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "secret author"  # 6: to be turned a quarter clockwise
    image = read_image(saved("JPEG", exif=exif, comment=b"secret remark"))
    pixels = Image.open(BytesIO(image.data))
    assert (image.kind, image.width, image.height) == (ImageKind.JPEG, 16, 32) and b"secret" not in image.data
    assert pixels.getpixel((8, 4))[0] > 240 and pixels.getpixel((8, 28))[2] > 240


def test_text_in_a_png_and_data_after_an_image_are_dropped():
    (info := PngImagePlugin.PngInfo()).add_text("Author", "secret")
    for data in (saved("PNG", pnginfo=info), saved("PNG") + b"secret", saved("JPEG") + b"secret\xff\xd9"):
        assert b"secret" not in read_image(data).data


@pytest.mark.parametrize(
    "data",
    [
        saved("PNG"),
        saved("PNG", mode="P", transparency=0, dpi=(300, 300)),
        saved("PNG", mode="I;16"),
        saved("JPEG", mode="CMYK"),
        saved("JPEG", progressive=True),
        svg('<style>.a { fill: red }</style><text class="a"> a &amp; <tspan>b</tspan> c</text>'),
        svg(BOX, 'width="2in" height="25.4mm"').decode().encode("utf-16"),
        svg(f'<image href="data:image/png;base64,{base64.b64encode(saved("PNG")).decode()}"/>'),
        svg(BOX, 'xmlns:x="&ns_ai;" viewBox="0,0,2,1"', '<!DOCTYPE svg [<!ENTITY ns_ai "http://a.invalid/">]>'),
    ],
    ids=range(9),
)
def test_an_image_is_the_same_after_saving_and_opening(data):
    document = Document(brand=Brand(logo=read_image(data)))
    assert document.brand.logo.aspect == 2
    assert parse_document(dump_document(document)).brand == document.brand


def test_a_large_image_is_scaled_down():
    image = read_image(saved("PNG", (7680, 40)))
    assert (image.width, image.height) == (3840, 20)


def test_scripts_links_and_outside_files_are_taken_out_of_an_svg():
    body = (
        "<script>evil()</script><foreignObject><p>evil</p></foreignObject>"
        '<style>@import "evil.css"; @font-face{src:url(evil.ttf)} .a{fill:url(#g);cursor:URL (evil)}</style>'
        f'<a href="javascript:evil()">{BOX}<set attributeName="href" to="evil"/></a><use href="evil.svg#a"/>'
        r'<path onclick="evil()" ONLOAD="evil()" fill="url(evil.svg#a)" style="stroke:red;mask:\75rl(evil)"/>'
    )
    data = svg(body, head='<?xml-stylesheet href="evil.css"?>')
    for image in (read_image(data), parse_document(with_logo(data)).brand.logo):
        assert b"evil" not in image.data
        assert all(kept in image.data for kept in (b"<rect", b".a{fill:url(#g)}", b'style="stroke:red"'))


COPIES = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))
REFUSED = {
    "empty": (b"", "is empty"),
    "gif": (saved("GIF"), "not a PNG, JPEG or SVG"),
    "cut png": (saved("PNG")[:60], "damaged"),
    "cut jpeg": (saved("JPEG", (400, 400))[:-900], "damaged"),
    "pixels": (claiming(60_000, 60_000), "60,000 × 60,000 pixels"),
    "entities": (svg("<text>&a;</text>", head='<!DOCTYPE svg [<!ENTITY a SYSTEM "note.txt">]>'), "entities"),
    "deep": (svg("<g>" * 50_000 + BOX + "</g>" * 50_000), "nested"),
    "many": (svg(BOX * 5_001), "5,000 elements"),
    "copies": (svg(f'<g id="g0">{BOX}</g>{COPIES}'), "5,000 elements"),
    "loop": (svg(f'<g id="a">{BOX}<use href="#a"/></g>'), "refers to itself"),
    "masks": (svg(f'<mask id="m">{BOX}</mask>' + '<path mask="url(#m)"/>' * 500), "masks"),
    "styled masks": (
        svg(f'<style>.a{{mask:url(#m)}}</style><mask id="m">{BOX}</mask>' + '<path class="a"/>' * 500),
        "masks",
    ),
    "dashes": (svg('<g stroke-dasharray=".0001"><path d="M0 0L100 60"/></g>'), "dashes"),
    "pattern": (svg(f'<defs><pattern width="9e9" height="9e9">{BOX}</pattern></defs>'), "pattern"),
    "outside": (svg('<image href="photo.png"/>'), "from outside"),
    "only a script": (svg("<script>1</script>"), "nothing to draw"),
    "no size": (svg(BOX, 'viewBox="0 0 nan 1"'), "usable size"),
    "html": (b"<html><svg/></html>", "not an SVG"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_image_is_refused_alone_and_in_a_document(name):
    data, reason = REFUSED[name]
    with pytest.raises(InputError, match=reason):
        read_image(data)
    with pytest.raises(InputError, match=f"at images.a: .*{reason}"):
        parse_document(with_logo(data))


def test_damage_anywhere_gives_an_image_or_a_refusal():
    chance, refusals = random.Random(1), 0
    for whole in (saved("PNG", dpi=(9, 9)), saved("JPEG", exif=Image.Exif()), svg(BOX, 'width="4" height="2"')) * 100:
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            image = read_image(bytes(data))
        except InputError:
            refusals += 1
        else:
            assert read_image(image.data) == image
    assert 50 < refusals < 300


def test_a_document_stops_decoding_at_its_limit_of_pixels(monkeypatch):
    monkeypatch.setattr("nvexplorer.document.images.MAX_KEPT_PIXELS", 2 * 32 * 16)
    images = dict.fromkeys("abcd", base64.b64encode(saved("PNG")).decode())
    with pytest.raises(InputError, match=r"at images\.c: .* pixels in all"):
        parse_document(json.dumps({"format": "nvexplorer", "version": 2, "images": images}).encode())


def test_limits_of_size(tmp_path):
    (path := tmp_path / "big.png").write_bytes(saved("PNG") + bytes(20_000_000))
    with pytest.raises(InputError, match=r"big.png: .* 20 MB"):
        load_image(path)
    large = StoredImage(ImageKind.PNG, bytes(13_000_000), 10, 10)
    check_images([large, large])
    with pytest.raises(InputError, match="25 MB in all"):
        check_images([large, replace(large, width=11)])
    with pytest.raises(InputError, match="A logo can take 3 MB"):
        Brand(logo=large)
