"""The console in headless Chromium, which also fails a test on any script error or breach of the policy."""

import shutil

import pytest

from tests.support.server import serving

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, demo):
    """Signed in as a developer."""
    errors = []
    with serving(demo) as address, browser.new_context(base_url=address) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Security Policy" in message.text and errors.append(message.text))
        page.goto("/")
        page.get_by_label("Secret").fill(demo.add_user("dana", "developer", pii=True))
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        yield page
    assert errors == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_reviews_are_skipped_decided_and_undone_by_single_keys(page, demo):
    first, *_, last = demo.reviews().reviews
    page.goto("/reviews")
    press(page, "j")
    press(page, "j")
    page.get_by_label("Reason").press_sequentially("sun")
    page.keyboard.press("Enter")
    assert demo.decisions() == []
    press(page, "s")
    assert demo.entity(last.left).id == demo.entity(last.right).id
    assert demo.decisions()[0].reason == "sun"
    press(page, "u")
    assert demo.entity(last.left).id != demo.entity(last.right).id
    expect(page.locator(".pair")).to_contain_text("Lindqvist")

    page.goto("/reviews")
    press(page, "n")
    assert first.id not in [review.id for review in demo.reviews().reviews]


def test_a_record_is_unmerged_and_markup_stays_text(page, demo):
    markup = "<img src=x onerror=\"document.title='run'\">"
    page.goto("/entities/E1")
    button(page, "Unmerge…").click()
    button(page, "Take out").click()
    expect(page.get_by_role("alert")).to_contain_text("no record is chosen")
    page.get_by_label("Peggy Ashgrove").check()
    button(page, "Take out").click()
    expect(page.get_by_role("status")).to_contain_text("Unmerged")
    assert len(demo.entity("E1").members) == 2

    demo.pin("E1", "city", markup)
    page.goto("/query")
    page.get_by_role("textbox", name="Query").fill("SELECT city FROM Customer WHERE _entity_id = 'E1'")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("cell")).to_have_text(markup)
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    assert "onerror" in download.value.path().read_text()


def test_a_change_of_priority_is_previewed_and_changes_the_golden_value(page):
    first_name = page.locator("[data-property=firstName] b")
    page.goto("/merging")
    page.get_by_role("link", name="most trusted").click()
    expect(button(page, "Delete Timestamp")).to_have_count(0)
    button(page, "Delete shop").click()
    page.get_by_label("What to prioritise").select_option("shop")
    button(page, "Add").click()
    page.get_by_role("slider", name="Priority of shop").press("End")
    button(page, "Preview the effect").click()
    expect(page.get_by_role("row", name="E1 firstName")).to_contain_text("Peggy")
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    page.goto("/entities/E1")
    expect(first_name).to_have_text("Peggy")


def test_a_mapping_is_tried_as_it_is_typed_and_its_flow_is_run(page, demo):
    page.goto("/mappings/map-crm-mapping")
    page.get_by_label("Sample").fill(demo.records("Customer", ["crm/301"])["crm/301"].envelope.origin)
    row = page.get_by_role("row").filter(has_text="firstName")
    row.get_by_role("textbox").fill("upper-case(")
    expect(row.locator("output.bad")).not_to_be_empty()
    row.get_by_role("textbox").fill("concat('Mar', 'go')")
    expect(row.locator("output")).to_have_text("Margo")
    with page.expect_navigation():
        button(page, "Save").click()

    page.goto("/flows")
    with demo.workspace.exclusive():
        button(page, "Run customers").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#job-status")).to_have_text("finished")
    assert demo.entity("crm/301").values["firstName"] == "Margo"
