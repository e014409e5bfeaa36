import shutil
from pathlib import Path

import numpy as np
import pytest

from weaklabel.datasets import make_action_videos
from weaklabel.datatypes import Scores, Segment
from weaklabel.report import Mistake, write_report

NAN = np.nan
MARKUP = "</script><script>window.ran=1</script><!--"


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return make_action_videos(tmp_path_factory.mktemp("videos"), 3, seconds=3).videos


@pytest.fixture
def opened(browser, tmp_path):
    """Writes a report and opens it. The page must raise no error, and ask for nothing but local files."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request))

    def write_and_open(*arguments, **options):
        write_report(tmp_path / "report.html", *arguments, **options, n_jobs=1)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield write_and_open
    page.close()
    assert not faults


def scored(videos, values, names=("run", "jump")):
    values = np.array(values, float)
    return Scores(list(map(str, videos)), list(names), ["action"] * len(names), values, values > 0.5)


def titles(page):
    return page.locator(".card .name").all_text_contents()


def after(page, event):
    """Listens for the player's next `event`, and returns a function that waits for the video's time then."""
    page.evaluate(f"""void (window.{event} = new Promise((done, fail) => {{
        media.addEventListener("{event}", () => done(media.currentTime));
        setTimeout(fail, 60000);
    }}))""")
    return lambda: page.evaluate(f"window.{event}")


def test_a_clicked_segment_plays_with_its_box(opened, videos):
    boxes = np.array([[1, 40, 30, 80, 90], [2, 40, 30, 80, 90]])
    segments = [
        Segment(videos[0], "run", 0, 1),
        Segment(videos[1], "jump", 1.5, 1.9, role="chef", boxes=boxes),
    ]
    page = opened(scored(videos, [[0.9, 0], [0, 0.8], [0, 0]]), segments)
    assert page.locator("nav button").all_text_contents() == ["Videos"]
    assert page.locator(".card").first.locator("img").count() == 3
    started, stopped = after(page, "playing"), after(page, "pause")
    page.locator(".card").nth(1).locator(".segment").click()
    assert 1.9 <= stopped() < 3
    assert 1.5 <= started() <= stopped()
    assert page.evaluate("media.currentSrc") == Path(videos[1]).as_uri()

    page.evaluate("media.currentTime = 1.6")
    page.get_by_text("jump · chef").and_(page.locator("#overlay span")).first.wait_for()
    screen, box = page.evaluate(
        "['#video', '#overlay .box'].map((s) => document.querySelector(s).getBoundingClientRect())"
    )
    assert (box["x"] - screen["x"]) / screen["width"] == pytest.approx(40 / 160, abs=0.01)
    assert box["height"] / screen["height"] == pytest.approx(60 / 120, abs=0.01)


def test_search(opened, videos):
    page = opened(scored(videos, [[0.1, 0.9], [0.9, 0.2], [0.6, 0.6]]), [])
    for query, order in {
        " RUN": [1, 2, 0],
        "ju": [0, 2, 1],
        "run; jump": [2, 1, 0],
        "0002": [2],
        "zz": [],
    }.items():
        page.fill("#search", query)
        assert titles(page) == [Path(videos[number]).name for number in order]
    page.locator("#filters .chip", has_text="jump").click()
    assert page.text_content("#status") == "3 videos ranked by jump; predicted in 2"


def test_true_labels_add_curves_mistakes_and_suspects(opened, videos):
    scores = scored([*videos, "gone.mp4"], [[0.9, 0.7], [0.05, 0.2], [0.6, 0.8], [NAN, NAN]])
    found = [Segment(videos[0], "run", 0, 1), Segment(videos[2], "run", 0, 1, 2.0)]
    true = [Segment(videos[0], "RUN", 0, 1.2), Segment(videos[1], "run", 0, 1)]
    truth = np.array([[1, 0], [1, NAN], [0, 1], [1, 1]])
    page = opened(scores, found, truth, true, [Mistake("moved.mp4", "jump", "action", 0.02, True)])
    # Run: hits at ranks 1 and 3. Jump: at rank 1.
    assert page.locator("#summary dd").all_text_contents() == ["4", "2", "2", "92%"]
    assert page.locator(".card .segment.true").count() == 2
    page.click("nav >> text=Accuracy")
    assert page.locator(".curve h2").all_text_contents() == ["runAP 83%", "jumpAP 100%"]
    page.click("nav >> text=Mistakes")
    assert page.locator(".verdict").all_text_contents() == [
        "Labelled run but scores only 5%",
        "Not labelled jump but scores 70%",
        "Not labelled run but scores 60%",
    ]
    page.click("nav >> text=Suspect labels")
    assert titles(page) == ["moved.mp4"]
    page.click("nav >> text=Unreadable")
    assert titles(page) == ["gone.mp4"]


def test_names_stay_text(opened, videos, tmp_path):
    names = [MARKUP, '"><img src=x> $script =cmd() --> 走る']
    video = shutil.copy(videos[0], tmp_path / "javascript:<script>'\" #1 %20?--> ид.mp4")
    segments = [Segment(str(video), names[0], 0, 1, role=names[1], boxes=np.array([[0, 1, 1, 9, 9]]))]
    page = opened(scored([video], [[0.9, 0.8]], names), segments, np.array([[1, 0]]))
    assert titles(page) == [video.name]
    assert page.locator(".card .chip bdi").all_text_contents() == names
    playing = after(page, "playing")
    page.click(".card .segment")
    playing()
    for tab in page.locator("nav button").all():
        tab.click()
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 2]


def test_a_file_that_cannot_be_played(opened, videos, tmp_path):
    video = shutil.copy(videos[0], tmp_path / "moved.mp4")
    page = opened(scored([videos[1], video], [[0.9, 0], [0.9, 0]]), [])
    video.unlink()
    page.locator(".card .name").nth(1).click()
    page.get_by_text("This browser cannot play the video.").wait_for()
    assert page.is_visible("#poster")
    page.locator(".card .name").first.click()
    assert page.is_hidden("#notice")


def test_many_videos_are_paged(opened):
    values = np.random.default_rng(0).random((2000, 2)) * 0.9
    values[1234, 0] = 1
    page = opened(scored([f"{n}.mp4" for n in range(2000)], values), [])
    assert len(titles(page)) == 24
    page.locator(".pager select").first.select_option("83")
    assert titles(page) == [f"{n}.mp4" for n in range(1992, 2000)]
    page.fill("#search", "run")
    assert titles(page)[0] == "1234.mp4"
