"""Headless Chromium at the web console. It finds things as a user does, by their text or their label."""

import importlib.util
import shutil

from harness.process import wait_for_value, wait_until

CONTROLS = "a, button, summary, label"


def can_run_browser():
    return all([shutil.which("chromium"), shutil.which("chromedriver"), importlib.util.find_spec("selenium")])


class Browser:
    def __init__(self, folder, size=(1360, 860)):
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        self.downloads = folder / "downloads"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # Its sandbox refuses to run as root, and it only sees our own pages.
        for flag in ["headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "no-proxy-server"]:
            options.add_argument(f"--{flag}")
        options.add_argument(f"--user-data-dir={folder / 'profile'}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def close(self):
        self.driver.quit()

    def reset(self):
        """Forgets what the pages have stored, and returns their errors."""
        self.run("if (location.host) localStorage.clear()")
        self.driver.get("about:blank")
        return self.errors()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def open(self, node, page=""):
        """Loads the console afresh."""
        self.driver.get("about:blank")
        self.driver.get(f"{node.url}/#/{page}")
        self.find("main > *")

    def prefer(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def wait(self, condition, what, timeout=30):
        try:
            return wait_until(condition, what, timeout)
        except Exception as failure:
            failure.add_note(f"The page shows:\n{self.texts('body')[0][:3000]}\n{self.errors()}")
            raise

    def find(self, selector, text="", timeout=30):
        """Waits for a visible, enabled element whose text or label has `text`. An exact match wins."""
        script = """
            const [selector, text] = arguments;
            const name = (each) => (!each.options && each.innerText.trim()) || each.ariaLabel || "";
            const found = [...document.querySelectorAll(selector)]
                .filter((each) => each.checkVisibility() && !each.disabled && name(each).includes(text));
            return found.find((each) => name(each) === text) ?? found[0];"""
        return self.wait(lambda: self.run(script, selector, text), f"{selector} with {text!r}", timeout)

    def see(self, text, timeout=30):
        self.find("body", text, timeout)

    def click(self, text, selector=CONTROLS):
        from selenium.common import StaleElementReferenceException

        def clicked():
            try:
                self.find(selector, text).click()
            except StaleElementReferenceException:  # a live part was drawn again
                return False
            return True

        self.wait(clicked, f"a click on {text!r}")

    def field(self, label):
        named = self.find("label > span, select[aria-label]", label)
        return self.run("return arguments[0].parentNode.control ?? arguments[0]", named)

    def enter(self, label, text):
        """Replaces a field's text, and leaves the field."""
        self.field(label).click()
        self.press("CONTROL+a", text, "TAB")

    def choose(self, label, option):
        from selenium.webdriver.support.select import Select

        Select(self.field(label)).select_by_visible_text(option)

    def press(self, *keys):
        """Each is a text to type, or names of Selenium's Keys such as "ENTER" and "CONTROL+a"."""
        from selenium.webdriver import ActionChains, Keys

        actions = ActionChains(self.driver)
        for key in keys:
            held, _, rest = key.partition("+")
            if rest and hasattr(Keys, held):
                actions.key_down(getattr(Keys, held)).send_keys(getattr(Keys, rest, rest))
                actions.key_up(getattr(Keys, held))
            else:
                actions.send_keys(getattr(Keys, key, key))
        actions.perform()

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)", selector
        )

    def expect(self, selector, texts):
        """Waits for `texts`, since parts of a page are drawn a frame after the rest."""
        wait_for_value(lambda: self.texts(selector), texts)

    def table(self, heading):
        """The rows of the table that has a column `heading`, each by its headings."""
        script = """
            const texts = (row) => [...row.cells].map((cell) => cell.innerText.trim());
            return [...document.querySelectorAll("table")].map((table) => [...table.rows].map(texts))
                .find(([names]) => names.includes(arguments[0]));"""
        names, *rows = self.wait(lambda: self.run(script, heading), f"a table with {heading!r}")
        return [dict(zip(names, row, strict=False)) for row in rows]

    def write_query(self, text):
        self.run("arguments[0].CodeMirror.setValue(arguments[1])", self.find(".CodeMirror"), text)

    def query(self, text, outcome):
        self.write_query(text)
        self.click("Run")
        self.find(".output", outcome)

    def grid(self):
        """The cells in view."""
        self.find("[role=gridcell]")
        return self.run("""return [...document.querySelectorAll(".line:not(.head)")]
            .map((line) => [...line.querySelectorAll("[role=gridcell]")].map((cell) => cell.textContent))""")

    def download(self, label, name):
        self.click(label)
        path = self.downloads / name
        self.wait(lambda: path.exists() and path.stat().st_size, f"the download of {name}")
        content = path.read_bytes()
        path.unlink()
        return content.decode("utf-8-sig")

    def errors(self):
        """Exceptions and breaches of the content security policy since the last call."""
        return [each["message"] for each in self.driver.get_log("browser") if each["source"] != "network"]
