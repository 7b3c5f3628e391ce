"""The page in headless Chromium, opened from a file, with the network off."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fricative

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=30_000)

STORED = Path(__file__).parent / "stored"
WIDE, NARROW = {"width": 1400, "height": 900}, {"width": 400, "height": 700}
RECORD_PLAYBACK = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, duration) {
  played.push({ samples: [...this.buffer.getChannelData(0)], offset, duration });
  start.call(this, when, offset, duration);
};
"""
# Plotly takes most of the loading time, and the review works without it.
BLOCK_PLOTLY = "Response.prototype.text = () => new Promise(() => {})"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--enable-unsafe-swiftshader", "--disable-gpu-compositing"],
        )


@pytest.fixture
def open_page(browser):
    """Opens tabs that share their storage. Fails on an exception, an error log or a request."""
    errors = []

    def open_tab(path, viewport=WIDE, *, with_charts=True):
        page = context.new_page()
        page.set_viewport_size(viewport)
        page.on("pageerror", errors.append)
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("request", lambda request: "http" in request.url[:4] and errors.append(request))
        page.on("dialog", lambda dialog: dialog.accept())
        if not with_charts:
            page.add_init_script(BLOCK_PLOTLY)
        page.goto(path.as_uri())
        if with_charts:
            page.wait_for_selector("body[data-ready]")
        return page

    with browser.new_context(offline=True) as context:
        context.set_default_timeout(60_000)
        context.add_init_script(RECORD_PLAYBACK)
        yield open_tab
    assert errors == []


@pytest.fixture(scope="module")
def report(corpus, tmp_path_factory):
    """The path of a page with audio, and its tokens."""
    path = tmp_path_factory.mktemp("page") / "report.html"
    return path, fricative.write_report(corpus, path)


def find_token(rows, speaker="ann", start=2.09):
    return next(i for i, row in enumerate(rows) if (row.speaker, row.start) == (speaker, start))


def get_centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def select_point(page, token, distance):
    """Click beside the point, away from its nearest neighbour, whose marker may cover it."""
    points = page.evaluate("""() => [...document.querySelectorAll("#map .scatterlayer .point")]
        .map((point) => [point.__data__.data, point.getBoundingClientRect().toJSON()])""")
    centres = {
        index: complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for index, box in points
    }
    centre = centres.pop(token)
    direction = min((centre - other for other in centres.values()), key=abs)
    position = centre + distance * direction / abs(direction)
    page.mouse.click(position.real, position.imag)


def drag_mouse(page, start, offset_x):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + offset_x, start[1], steps=3)
    page.mouse.up()


def send_keys(page, keys):
    for key in keys:
        page.keyboard.press(key)


def get_selected_rank(page):
    return int(page.inner_text(".row.selected .rank"))


def wait_for_playback(page, count):
    return page.wait_for_function("(count) => played[count - 1]", arg=count).json_value()


def save_marks(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def load_marks(page, content):
    page.evaluate("showStatus('')")
    page.set_input_files(
        "#load-input", {"name": "m.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page.locator("#status")).to_be_visible()
    return page.inner_text("#status")


def test_a_clicked_token_is_played_and_drawn(open_page, report):
    path, rows = report
    page, token = open_page(path), rows[find_token(rows)]
    expect(page.locator("#audio-notice")).to_contain_text("This page holds audio")
    select_point(page, find_token(rows), distance=10)
    played = np.array(wait_for_playback(page, 1)["samples"])
    samples, rate = fricative.read_audio(token.file)
    expected = samples[round((token.start - 0.25) * rate) : round((token.end + 0.25) * rate)]
    np.testing.assert_allclose(
        played / abs(played).max(), expected / abs(expected).max(), atol=1e-4
    )
    expect(page.locator("#token-word")).to_have_text("supper")
    expect(page.locator("#start-handle")).to_be_visible()
    blue_at_7_khz, blue_at_1_khz = page.evaluate("""() => [0.42, 0.83].map((y) => {
      const { width, height } = spectrogram;
      const { data } = spectrogram.getContext("2d").getImageData(width / 2, y * height, 20, 8);
      return data.filter((_, index) => index % 4 === 2).reduce((a, b) => a + b) / 160;
    })""")
    assert blue_at_7_khz > 190 > 130 > blue_at_1_khz


def test_corrections_reach_measure_and_the_textgrids(open_page, report, corpus, tmp_path):
    path, rows = report
    page = open_page(path, with_charts=False)
    page.evaluate("(token) => selectToken(token)", find_token(rows))
    wait_for_playback(page, 1)
    expect(page.locator("#start-handle")).to_be_visible()
    pixels_per_second = page.locator("#plot-area").bounding_box()["width"] / 0.64
    drag_mouse(page, get_centre(page.locator("#start-handle")), 0.02 * pixels_per_second)
    page.fill("#end-input", "2.25")
    send_keys(page, ["Enter", "2", "t"])
    playback = wait_for_playback(page, 2)
    assert (playback["offset"], playback["duration"]) == pytest.approx((0.27, 0.14), abs=0.002)
    expect(page.locator(".row.selected .reason")).to_contain_text("s → ʃ, start +")
    send_keys(page, "o")  # confirms the corrections, and must not discard them
    page.locator('[title="labelled sh, predicted s"]').click()
    page.fill("#other-label", "=z")
    send_keys(page, ["Enter", "x"])

    excluded, corrected = save_marks(page, tmp_path / "marks.csv")
    assert (excluded["speaker"], excluded["new_label"]) == ("'=bob", "'=z")
    assert (excluded["mark"], corrected["mark"]) == ("exclude", "corrected")
    new_start = float(corrected["new_start"])
    assert new_start == pytest.approx(2.11, abs=0.002)
    table = fricative.measure(corpus, exclude=tmp_path / "marks.csv")
    assert len(table) == len(rows) - 1
    assert (new_start, 2.25, "sh") in [(row.start, row.end, row.label) for row in table]
    fricative.correct_labels(corpus, tmp_path / "new", marks=tmp_path / "marks.csv")
    phones = fricative.read_labels(tmp_path / "new/ann/a.TextGrid").phones
    assert (new_start, 2.25, "sh") in [phone[:3] for phone in phones]


def test_two_tabs_merge_their_marks(open_page, report, tmp_path):
    first, second = (open_page(report[0], with_charts=False) for _ in range(2))
    send_keys(first, "x")
    send_keys(second, "jl")
    for page in (first, second):
        expect(page.locator("#save")).to_have_text("Save 2 marks")
    marks = save_marks(first, tmp_path / "marks.csv")
    assert [row["mark"] for row in marks] == ["exclude", "wrong label"]


def test_marks_survive_a_rebuild_and_can_be_loaded(open_page, report, corpus, tmp_path):
    rows = fricative.write_report(corpus / "ann", tmp_path / "ann.html", audio=False)
    page = open_page(tmp_path / "ann.html", with_charts=False)
    send_keys(page, "xb")
    saved = save_marks(page, tmp_path / "marks.csv")
    assert [float(mark["start"]) for mark in saved] == rows["start"][:2]

    page = open_page(report[0], with_charts=False)
    assert save_marks(page, tmp_path / "again.csv") == saved
    text = (tmp_path / "marks.csv").read_text("utf-8-sig")
    resaved = "My review\n\n" + text.replace(",", ";").replace("\n", "\r\n").replace("exc", "Exc")
    page.evaluate("commitMarks([...marks.keys()].map((key) => [key, undefined]))")
    assert load_marks(page, resaved.encode("utf-16")) == "Loaded 2 marks."
    assert save_marks(page, tmp_path / "loaded.csv") == saved

    assert 'line 2: the mark "drop"' in load_marks(page, text.replace("exclude", "drop").encode())
    assert "Skipped 2 marks" in load_marks(page, text.replace("/ann/", "/eve/").encode())
    load_marks(page, b"file,start,end,new_label\nann/a.wav,1.23,1.32,s\n")
    expect(page.locator("#unmatched")).to_contain_text("1 mark without a token")
    assert save_marks(page, tmp_path / "loaded.csv")[-1]["new_label"] == "s"


def test_the_marks_of_version_0_1_are_migrated_and_loaded(open_page, example, tmp_path):
    path = Path(shutil.copy(STORED / "page_content.html", tmp_path / "report.html"))
    for _ in range(2):
        fricative.write_report(example, path, audio=False, force=True)
    page = open_page(path, with_charts=False)
    storage = json.loads((STORED / "local_storage.json").read_text())
    page.evaluate("(items) => Object.assign(localStorage, items)", storage)
    page.reload()
    with (STORED / "marks.csv").open(encoding="utf-8-sig") as file:
        expected = {row["start"]: row["mark"] for row in csv.DictReader(file)}
    assert {row["start"]: row["mark"] for row in save_marks(page, tmp_path / "a.csv")} == expected

    page.evaluate("storeMarks([...marks.keys()].map((key) => [key, undefined]))")
    page.reload()
    expect(page.locator("#save")).to_be_disabled()
    load_marks(page, (STORED / "marks.csv").read_bytes())
    assert {row["start"]: row["mark"] for row in save_marks(page, tmp_path / "b.csv")} == expected


def test_menus_and_shortcuts_do_not_take_each_others_keys(open_page, report):
    page = open_page(report[0])
    page.focus("#filter")
    page.select_option("#filter", label="speaker ann")
    rank = get_selected_rank(page)
    send_keys(page, ["ArrowDown"])
    assert get_selected_rank(page) > rank
    expect(page.locator("#filter option:checked")).to_have_text("speaker ann")
    expect(page.locator("#filter-count")).to_have_text("8 of 16 tokens")
    page.focus("#colour")
    send_keys(page, "doubt")
    expect(page.locator("#colour option:checked")).to_have_text("doubt")
    expect(page.locator("#save")).to_be_disabled()


def test_a_held_key_marks_once_with_undo_and_a_reload_keeps_the_position(open_page, report):
    page = open_page(report[0], with_charts=False)
    for _ in range(4):
        page.keyboard.down("x")
    page.keyboard.up("x")
    expect(page.locator("#save")).to_have_text("Save 1 mark")
    send_keys(page, "jolz")
    assert (page.inner_text("#save"), get_selected_rank(page)) == ("Save 2 marks", 4)
    page.select_option("#list-mode", "marked")
    expect(page.locator(".row .mark")).to_have_text(["exclude", "ok"])
    page.select_option("#list-mode", "all")
    send_keys(page, "j" * 14)
    page.reload()
    expect(page.locator(".row.selected")).to_be_in_viewport(ratio=0.9)
    assert get_selected_rank(page) == 15


def test_legends_show_every_speaker_and_group_colours_differ_from_classes(
    open_page, synthetic, tmp_path
):
    speakers = [f"speaker-{number:02}" for number in range(20)]
    synthetic.write_corpus(tmp_path / "corpus", speakers)
    rows = (f"{name},{'fm'[index % 2]}\n" for index, name in enumerate(speakers))
    (table := tmp_path / "speakers.csv").write_text("speaker,sex\n" + "".join(rows))
    fricative.write_report(tmp_path / "corpus", tmp_path / "a.html", speakers=table, audio=False)
    page = open_page(tmp_path / "a.html")

    def get_colours(chart):
        swatches = page.locator(f"#{chart}-legend .swatch")
        return swatches.evaluate_all("(all) => all.map((swatch) => swatch.style.background)")

    class_colours = get_colours("map")
    assert len(class_colours) == 4 and len(get_colours("spectra")) == 2
    for menu in ("#colour", "#split"):
        page.select_option(menu, label="sex")
    assert get_colours("map") == get_colours("spectra")
    assert not set(get_colours("map")) & set(class_colours)
    page.select_option("#colour", label="speaker")
    entries = page.locator("#map-legend .legend-entry")
    expect(entries).to_have_text(speakers)
    for entry in (entries.first, entries.last):
        expect(entry).to_be_in_viewport(ratio=1)
    entries.last.click()
    expect(page.locator("#map .scatterlayer .point")).to_have_count(12)


def test_a_narrow_window_shows_the_clicked_token_and_the_wheel_scrolls(open_page, report):
    page = open_page(report[0], NARROW)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    page.mouse.move(*get_centre(page.locator("#map")))
    x_range = page.evaluate("$('map').layout.xaxis.range")
    page.mouse.wheel(0, 60)
    page.wait_for_function("() => scrollY === 60")
    assert page.evaluate("$('map').layout.xaxis.range") == x_range
    expect(page.locator("#spectrogram")).not_to_be_in_viewport(ratio=1)
    select_point(page, find_token(report[1]), distance=0)
    expect(page.locator("#spectrogram")).to_be_in_viewport(ratio=1)
    page.mouse.move(*get_centre(page.locator("#map")))
    page.keyboard.down("Control")
    page.mouse.wheel(0, 60)
    page.wait_for_function("(low) => $('map').layout.xaxis.range[0] < low", arg=x_range[0])


def test_the_3d_camera_stays_where_the_user_turned_it(open_page, report):
    page = open_page(report[0])
    page.get_by_role("button", name="3-D").click()
    page.wait_for_function("() => $('map').layout.scene?.annotations?.length")
    get_eye = "Object.values($('map')._fullLayout.scene._scene.getCamera().eye)"
    initial_eye = page.evaluate(get_eye)
    # Software WebGL on a busy machine can drop a drag that arrives while the scene is drawn.
    for _ in range(20):
        drag_mouse(page, get_centre(page.locator("#map")), 150)
        page.wait_for_timeout(1000)
        if page.evaluate(get_eye) != pytest.approx(initial_eye, abs=0.3):
            break
    turned_eye = page.evaluate("Object.values(camera.eye)")
    page.locator(".row").nth(2).click()
    page.select_option("#colour", label="speaker")
    expect(page.locator("#map-legend .legend-entry")).to_have_count(2)
    assert page.evaluate(get_eye) == pytest.approx(turned_eye, abs=0.05)
    assert turned_eye != pytest.approx(initial_eye, abs=0.2)


def test_users_text_stays_text_and_the_numbers_match_the_tables(open_page, corpus, tmp_path):
    title, speakers = "<i>Study</i> & co", corpus / "speakers.csv"
    path = tmp_path / "a.html"
    rows = fricative.write_report(corpus, path, title=title, speakers=speakers, audio=False)
    page = open_page(path)
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator("#token-word")).to_contain_text("</script><img src=x")
    expect(page.locator("#token-file")).to_contain_text("<img src=x")
    expect(page.locator("#play")).to_be_disabled()
    accuracy = np.mean([row.label == row.predicted for row in rows])
    shown_accuracy = float(page.inner_text("#agreement").split("%")[0])
    assert shown_accuracy == pytest.approx(100 * accuracy, abs=0.051)
    for menu, chart in (("#colour", "#map"), ("#split", "#spectra")):
        page.select_option(menu, label="<b>group")
        entries = page.locator(f"{chart}-legend .legend-entry")
        expect(entries).to_have_text(["<a href=x>two</a>", "<b>one</b>"])
    page.select_option("#filter", label="speaker ann")
    page.get_by_role("button", name="Moments").click()
    expect(page.locator("#map .scatterlayer .point")).to_have_count(8)
    assert page.evaluate("[window.attacked, document.images.length]") == [None, 0]

    script = "(token) => [frequenciesKhz, computeMeanSpectrum([token]), tokens.cog[token]]"
    frequencies_khz, levels_db, cog = page.evaluate(script, find_token(rows))
    measured = fricative.measure(corpus)
    expected = measured[find_token(measured)]
    assert (1000 * frequencies_khz[-1], cog) == (expected.band_high, round(expected.cog))
    power = 10 ** (np.array(levels_db) / 10)
    assert 1000 * np.average(frequencies_khz, weights=power) == pytest.approx(cog, abs=50)


def test_a_recording_without_tokens_gives_an_empty_page(open_page, tmp_path):
    assert not fricative.write_report((np.zeros(8000), 16_000), tmp_path / "a.html")
    page = open_page(tmp_path / "a.html")
    expect(page.locator("#summary")).to_contain_text("0 tokens")
    send_keys(page, "jo ")
