"""MkDocs hooks that add the repository's CHANGELOG.md to the site, as if it were in docs/."""

from pathlib import Path

from mkdocs.structure.files import File


def on_files(files, config):
    changelog = Path(config.config_file_path).with_name("CHANGELOG.md").read_text("utf-8")
    files.append(File.generated(config, "CHANGELOG.md", content=changelog.replace("](docs/", "](")))


def on_page_markdown(markdown, **_):
    return markdown.replace("../CHANGELOG.md", "CHANGELOG.md")
