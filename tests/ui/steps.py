"""What a person does on the page."""

from pathlib import Path

from greenroom.storage import backups


def send(page, text):
    page.fill("#task textarea", text)
    page.click("#send")


def pick(page, team):
    page.select_option("#composer [name=team]", team)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page):
    page.click("#doubt .final")


def saved(page, button):
    """The name and the path of what the button saves."""
    with page.expect_download() as saving:
        press(page, button)
    return saving.value.suggested_filename, Path(saving.value.path())


def downloaded(page, button):
    name, path = saved(page, button)
    return name, path.read_text(encoding="utf-8")


def zipped(files):
    return backups.zipped(files.items())


def upload(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
