"""Headless Chromium and Firefox that stay off the network, behind one small interface."""

import os
import time
from contextlib import contextmanager
from itertools import count

import pytest

from tests.support.outside import CACHE, program

CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-pings"),
    *("--disable-background-networking", "--disable-component-update", "--disable-breakpad"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


@contextmanager
def started(name, is_dark):
    webdriver = pytest.importorskip("selenium.webdriver")
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        scheme = f"--blink-settings=preferredColorScheme={0 if is_dark else 1}"
        for flag in [*CHROMIUM_FLAGS, scheme, *(["--no-sandbox"] if is_root else [])]:
            options.add_argument(flag)
        start, service = webdriver.Chrome, webdriver.ChromeService(program("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.add_argument("--headless")
        for key, value in FIREFOX_PREFERENCES.items():
            options.set_preference(key, value)
        options.set_preference("layout.css.prefers-color-scheme.content-override", 0 if is_dark else 1)
        geckodriver = CACHE / "geckodriver" / "bin" / "geckodriver"
        if not geckodriver.exists():
            pytest.skip("needs geckodriver: run tests/support/get-geckodriver")
        start, service = webdriver.Firefox, webdriver.FirefoxService(str(geckodriver))
    options.enable_bidi = True
    with start(options, service) as driver:
        yield Browser(driver)


class Browser:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script
        self.errors, self._visits = [], count()
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def open(self, path, fragment=""):
        """The query forces a new load. With a fragment, Firefox's driver may return before that load."""
        query = f"?{next(self._visits)}"
        self.driver.get(path.as_uri() + query + fragment)
        self.wait(lambda: self.run("return document.readyState === 'complete' && location.search") == query)
        self.wait_until_drawn()

    def wait_until_drawn(self):
        self.wait(lambda: self.run("return !document.querySelector('#controls[hidden]')"))

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"it never happened, at {self.driver.current_url}"
            time.sleep(0.05)

    def resize(self, width, height=900):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, viewport)

    def texts(self, selector):
        """Of what is in view, or could be scrolled to."""
        found = "[...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"
        return self.run(f"return {found}.map(each => each.textContent.trim())", selector)

    def rows(self, selector):
        found = "[...document.querySelectorAll(arguments[0] + ' tbody tr')].filter(each => each.checkVisibility())"
        return self.run(f"return {found}.map(row => [...row.cells].map(cell => cell.textContent.trim()))", selector)

    def click(self, selector):
        found = "[...document.querySelectorAll(arguments[0])].find(each => each.parentElement.checkVisibility())"
        self.run(f"const it = {found}; it.scrollIntoView({{ block: 'center' }}); return it", selector).click()

    def press(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def focused(self):
        return self.run("const it = document.activeElement; return it.id || it.value || it.textContent")
