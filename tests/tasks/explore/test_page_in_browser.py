import shutil

import numpy as np
import pytest

import nodefold as nf

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")

COUNT_PIXELS = """colour => {
    draw();
    const pixels = pen.getImageData(0, 0, canvas.width, canvas.height).data;
    const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    let count = 0;
    for (let at = 0; at < pixels.length; at += 4)
        count += pixels[at + 3] > 200 && wanted.every((value, c) => Math.abs(pixels[at + c] - value) < 4);
    return count;
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab in which any error, or any request for a second file, fails the test."""
    tab, problems = browser.new_page(offline=True), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    tab.on(
        "request", lambda request: None if request.is_navigation_request() else problems.append(request.url)
    )
    yield tab
    tab.close()
    assert not problems


@pytest.fixture
def blob_map(blobs, page, tmp_path):
    """A map that is open in `page`."""
    names = {node: f"Node {node}" for node in range(600)}
    found = nf.explore(blobs[0], (blobs[0].ids, blobs[1]), names=names, layout="pca")
    show(page, found, tmp_path)
    return found


def show(page, found, folder):
    found.save(folder / "page.html")
    page.goto((folder / "page.html").as_uri())
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def place_of(page, row):
    return page.evaluate("row => [xOf(row), yOf(row)]", row)


def test_hover_names_a_node_and_a_click_lists_its_neighbours(blob_map, page):
    row = int(blob_map.positions[:, 0].argmax())
    page.mouse.move(*place_of(page, row))
    expect(page.locator("#tip")).to_have_text(f"Node {row} {row} · {row % 4}")
    page.mouse.click(*place_of(page, row))
    nearest, cosines = zip(*blob_map.embedding.most_similar(row), strict=True)
    expect(page.locator("#neighbours .text")).to_have_text([f"Node {node}" for node in nearest])
    listed = page.locator("#neighbours .figure").all_text_contents()
    np.testing.assert_allclose(np.array(listed, float), cosines, atol=1e-3)
    page.locator("#neighbours button").first.click()
    expect(page.locator("#name")).to_have_text(f"Node {nearest[0]}")


@pytest.mark.usefixtures("blob_map")
def test_search_finds_names_and_ids(page):
    page.fill("#search", "NODE 59")
    expect(page.locator("#found")).to_have_text("11 found")
    page.fill("#search", "no such node")
    expect(page.locator("#found")).to_have_text("0 found")
    page.fill("#search", "59")
    page.press("#search", "Enter")
    expect(page.locator("#name")).to_have_text("Node 59")


def test_the_legend_singles_out_a_colour(blob_map, page):
    colours = [group.colour for group in blob_map.groups]
    assert min(page.evaluate(COUNT_PIXELS, colour) for colour in colours) > 500
    page.locator("#legend button").first.click()
    assert [page.evaluate(COUNT_PIXELS, colour) > 500 for colour in colours] == [True, False, False, False]


@pytest.mark.usefixtures("blob_map")
def test_zoom_keeps_the_point_under_the_pointer_and_a_drag_pans(page):
    start, other = place_of(page, 0), place_of(page, 1)
    page.mouse.move(*start)
    with page.expect_console_message():
        page.evaluate("canvas.addEventListener('wheel', () => console.log('turned'))")
        page.mouse.wheel(0, -400)
    np.testing.assert_allclose(place_of(page, 0), start, atol=3)
    assert np.hypot(*np.subtract(place_of(page, 1), start)) > 1.4 * np.hypot(*np.subtract(other, start))
    page.mouse.down()
    page.mouse.move(start[0] + 40, start[1] + 20)
    page.mouse.up()
    np.testing.assert_allclose(place_of(page, 0), np.add(start, [40, 20]), atol=3)
    expect(page.locator("#chosen")).to_be_hidden()
    page.click("#whole")
    assert place_of(page, 0) == start


def test_markup_in_names_and_labels_stays_text(hostile_map, page, tmp_path):
    show(page, hostile_map, tmp_path)
    assert page.locator("#legend .text").all_text_contents() == hostile_map.names
    assert page.title() == "5 nodes, by </title>$x^$"
    for row, name in enumerate(hostile_map.names):
        page.mouse.click(*place_of(page, row))
        assert page.text_content("#name") == name
        assert page.text_content("#tip") == f"{name}\n{name}"
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 2, 0]


def test_the_page_works_inside_a_notebook_cell(hostile_map, page):
    page.set_content(hostile_map._repr_html_())
    expect(page.frame_locator("iframe").locator("#legend button")).to_have_count(5)
