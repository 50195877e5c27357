"""The report in headless Chromium, served on loopback so that its requests are recorded."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selectolax.lexbor import LexborHTMLParser

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip

# The report runs no script, so a wrapper page measures it in iframes of phone and desktop width.
HARNESS = """<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,"><pre></pre>
<iframe src="report.html" width="360"></iframe><iframe src="report.html" width="1280"></iframe>
<script>onload = () => {
  document.querySelector("pre").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, selectAll = selector => [...page.querySelectorAll(selector)];
    selectAll("details").forEach(details => details.open = true);
    const isClipped = text => {
      const box = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
      return box.left < chart.left - 1 || box.right > chart.right + 1 || box.bottom > chart.bottom + 1;
    };
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      clipped: selectAll("svg text").filter(isClipped).map(text => text.textContent),
      minChartWidth: Math.min(...selectAll("svg").map(chart => chart.getBoundingClientRect().width)),
      cells: selectAll("td").map(cell => cell.textContent),
      injectedCount: selectAll("script, img, i").length,
      urls: selectAll("[href], [src]").map(node => node.getAttribute("href") ?? node.getAttribute("src")),
    };
  }));
}</script>"""


@pytest.fixture(scope="module")
def browser_output(markup_results, tmp_path_factory):
    pages, requests = {"/": HARNESS.encode(), "/report.html": (markup_results.folder / "report.html").read_bytes()}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}", "--dump-dom"]
        command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        try:
            url = f"http://127.0.0.1:{server.server_port}/"
            process = subprocess.run([*command, url], capture_output=True, encoding="utf-8", timeout=120, check=True)
        finally:
            server.shutdown()
    return json.loads(LexborHTMLParser(process.stdout).css_first("pre").text()), requests


@pytest.mark.slow
def test_page_makes_no_other_request(browser_output, markup_results):
    views, requests = browser_output
    assert set(requests) == {"/", "/report.html"}
    files = [url for url in views[0]["urls"] if not url.startswith(("data:", "#"))]
    assert files
    assert all((markup_results.folder / url).is_file() for url in files)


@pytest.mark.slow
def test_page_fits_phone_and_desktop_widths(browser_output):
    for view in browser_output[0]:
        assert (view["overflow"], view["clipped"]) == (0, [])
        assert view["minChartWidth"] > 290


@pytest.mark.slow
def test_labels_are_escaped(browser_output, markup_labels):
    view = browser_output[0][0]
    assert view["injectedCount"] == 0
    assert set(markup_labels) <= set(view["cells"])
