"""The report, in headless Chromium."""

import os
import shlex
import shutil

import pandas as pd
import pytest
from selenium import webdriver
from support import WEATHER, run_command

MARKUP = "<img src=x onerror=alert(1)></pre><script>document.title='run'</script>"


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


def test_it_shows_findings_pictures_and_a_command_that_repeats_them(browser, tmp_path):
    assert run_command("report", WEATHER, "-o", tmp_path / "r.html", "--threshold", 12).returncode == 0
    browser.get((tmp_path / "r.html").as_uri())
    assert texts(browser, "mark")[0] == "1048.36058"
    assert texts(browser, "h3")[0].startswith("1. wind_speed")
    assert any(row.startswith("year checked") for row in texts(browser, ".columns tr"))
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(texts(browser, "h3"))
    assert min(widths) > 600
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    again = run_command(*shlex.split(texts(browser, "pre")[1])[1:], "--format", "csv")
    assert len(again.stdout.splitlines()) - 1 == len(texts(browser, "mark"))


def test_markup_does_nothing(browser, tmp_path):
    source = tmp_path / "<i>.csv"
    pd.DataFrame({MARKUP: [*range(50), 9e5], "y": [*range(7), *range(44)], "note": MARKUP}).to_csv(source, index=False)
    assert run_command("report", source, "-o", tmp_path / "r.html").returncode == 0
    browser.get((tmp_path / "r.html").as_uri())
    assert (browser.title, texts(browser, "script, i"), len(texts(browser, "img"))) == ("Outliers in <i>.csv", [], 1)
    assert MARKUP in texts(browser, "td")
