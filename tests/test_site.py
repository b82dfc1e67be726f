"""The sidebar lists every chapter; the built site has no broken link and loads nothing remote."""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parent.parent


def test_the_sidebar_lists_every_chapter_and_guide():
    listed = set(re.findall(r"nbs/[\w/]+\.ipynb", (ROOT / "_quarto.yml").read_text()))
    pages = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("nbs/*/*.ipynb")}
    assert {page for page in pages ^ listed if "appendix" not in page} == set()


def test_notebooks_are_stored_run_and_quiet_and_their_links_lead_somewhere():
    faults = []
    for path in [ROOT / "index.ipynb", *ROOT.glob("nbs/**/[!.]*.ipynb")]:
        for cell in nbformat.read(path, as_version=4).cells:
            outputs = cell.get("outputs", [])
            if any(o.get("name") == "stderr" or o.output_type == "error" for o in outputs):
                faults.append((path.name, "stored warning or error"))
            links = (
                re.findall(r"\]\(([^)#:]+)[)#]", cell.source)
                if cell.cell_type == "markdown"
                else []
            )
            faults += [(path.name, link) for link in links if not (path.parent / link).exists()]
    assert faults == []


@pytest.fixture(scope="module")
def site():
    if "RGML_SITE" not in os.environ:
        pytest.skip("needs a built site: run make docs")
    return Path(os.environ["RGML_SITE"]).resolve()


@cache
def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_links_in_the_site_lead_somewhere_and_nothing_is_loaded_from_afar(site):
    faults, pages = [], sorted(site.rglob("*.html"))
    for path in pages:
        for tag in page(path).select("a[href], link[rel=stylesheet], script[src], img[src]"):
            url = urlsplit(tag.get("href") or tag.get("src") or "")
            base = site if url.path.startswith("/") else path.parent
            target = (base / unquote(url.path).lstrip("/")).resolve() if url.path else path
            if url.scheme or url.netloc:
                sound = tag.name == "a" or url.scheme == "data"
            else:
                sound = target.exists() and target.suffix != ".ipynb"
                if sound and url.fragment and url.path and target.suffix == ".html":
                    sound = page(target).find(id=unquote(url.fragment)) is not None
            if not sound:
                faults.append((str(path.relative_to(site)), url.geturl()))
    assert len(pages) > 100 and faults == []
