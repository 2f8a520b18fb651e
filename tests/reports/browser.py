"""Drives a page in headless Chromium, with a pointer and keys."""

import base64
import os
import shutil

from pages import Page
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--disable-smooth-scrolling")
DESKTOP, PHONE = (1200, 800), (360, 740)


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on the PATH"
    return path


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
        self.command = self.driver.execute_cdp_cmd

    def open(self, path, size=DESKTOP, scripts=True):
        self.command("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE})
        self.command("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.command("Browser.setDownloadBehavior",
                     {"behavior": "allow", "downloadPath": str(path.parent)})
        self.driver.get(path.as_uri())

    def complaints(self):
        """Script errors and breaches of the page's policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector, within=None):
        return (within or self.driver).find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector, within=None):
        return (within or self.driver).find_elements(By.CSS_SELECTOR, selector)

    def card(self, title):
        return self.driver.find_element(
            By.XPATH, f'//*[contains(@class, "card ")][*/h3 = "{title}"]')

    def chart(self, title):
        """As it is drawn now."""
        return Page(self.card(title).get_attribute("outerHTML")).chart(title)

    def box(self, element):
        return self.evaluate("arguments[0].getBoundingClientRect().toJSON()", element)

    def await_frame(self):
        """The page learns of a scroll only with the next frame, and then hides its tip."""
        self.driver.execute_async_script("requestAnimationFrame(arguments[0])")

    def place(self, title, share):
        """Scrolls to a chart, and gives the point at that share of its width."""
        frame = self.find(".frame", self.card(title))
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", frame)
        self.await_frame()
        box = self.box(frame)
        return round(box["x"] + share * box["width"]), round(box["y"] + box["height"] / 2)

    def pointer(self):
        return ActionChains(self.driver, duration=0).w3c_actions

    def hover(self, title, share):
        actions = self.pointer()
        actions.pointer_action.move_to_location(*self.place(title, share))
        actions.perform()

    def drag(self, title, start, end):
        actions = self.pointer()
        actions.pointer_action.move_to_location(*self.place(title, start)).pointer_down()
        actions.pointer_action.move_to_location(*self.place(title, end)).pointer_up()
        actions.perform()

    def swipe(self, title, start, end):
        # Found beforehand, as a finger that rests makes a long press.
        first, middle, last = (dict(zip("xy", self.place(title, share)))
                               for share in (start, (start + end) / 2, end))
        for kind, points in ("Start", [first]), ("Move", [middle]), ("Move", [last]), ("End", []):
            self.command("Input.dispatchTouchEvent",
                         {"type": f"touch{kind}", "touchPoints": points})

    def click(self, text, within=None):
        control = (within or self.driver).find_element(
            By.XPATH, f'.//*[self::button or self::label][. = "{text}"]')
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", control)
        control.click()

    def type(self, *keys, holding=None):
        actions = ActionChains(self.driver)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    @property
    def tip(self):
        """Each row as its name and its value; a heading has no value."""
        return dict(self.evaluate("""[...document.querySelectorAll('#tip:not([hidden]) > div')]
            .map(row => [...row.childNodes].map(node => node.textContent).filter(text => text))
            .map(([name, value]) => [name, value])"""))

    def print_to(self, path):
        sheets = self.command("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
        path.write_bytes(base64.b64decode(sheets["data"]))
