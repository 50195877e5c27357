"""The published corpora: their sources, and finding or downloading a copy."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from wekabridge.datasets.corpora.archives import is_archive, strip_archive_suffix
from wekabridge.utils.errors import InputError, WekabridgeWarning, get_choice
from wekabridge.utils.files import PathLike, get_cache_directory
from wekabridge.utils.messages import emit_warning, log_note

SAMPLE_PATH = Path(__file__).with_name("sample.txt")
_DOWNLOAD_TIMEOUT = 30


@dataclass(frozen=True)
class CorpusFiles:
    """A corpus in one or more files. If `members` lists lower-case file names, only those are read."""

    name: str
    paths: tuple[Path, ...]
    members: tuple[str, ...] = ()
    is_published: bool = False


@dataclass(frozen=True)
class PublishedCorpus:
    document_count: int
    page: str
    # Alternative sets of globs, without archive suffixes. A local copy matches every glob of one set.
    file_patterns: tuple[tuple[str, ...], ...]
    downloads: dict[str, str | None] = field(default_factory=dict)  # checksums by URL


_CMU = "http://www.cs.cmu.edu/afs/cs.cmu.edu/project"
_GLASGOW = "http://ir.dcs.gla.ac.uk/resources/test_collections"
_CACHOPO = "https://ana.cachopo.org/datasets-for-single-label-text-categorization"
_NEWSGROUPS = "http://qwone.com/~jason/20Newsgroups/20news-19997.tar.gz"
_WEBKB = f"{_CMU}/theo-20/www/data/webkb-data.gtar.gz"
_SMART_FILES = ("cacm.all", "cisi.all", "cran.all.1400", "med.all")

PUBLISHED_CORPORA = {
    "20newsgroups": PublishedCorpus(
        19_997,
        _NEWSGROUPS,
        (("20newsgroups",), ("20_newsgroups",), ("20news-19997",)),
        {_NEWSGROUPS: "sha256:ab7bbf82b7831f7dbb1a09d9312f66fa78565c8de25526999b0d66f69d37e414"},
    ),
    "webkb": PublishedCorpus(8_282, _WEBKB, (("webkb",), ("webkb-data",)), {_WEBKB: None}),
    "classic4": PublishedCorpus(
        7_095,
        f"{_GLASGOW}/ (the CACM, CISI, Cranfield and Medline collections)",
        (("classic4",), ("smart",), ("cacm", "cisi", "cran", "med"), _SMART_FILES),
        {
            f"{_GLASGOW}/cacm/cacm.tar.gz": None,
            f"{_GLASGOW}/cisi/cisi.tar.gz": None,
            f"{_GLASGOW}/cran/cran.tar.gz": "md5:1730f7be572d95a5a4b56c59a7b900a5",
            f"{_GLASGOW}/medl/med.tar.gz": None,
        },
    ),
    "7sectors": PublishedCorpus(4_581, f"{_CMU}/theo-11/www/wwkb/", (("7sectors",),)),
    "r8": PublishedCorpus(7_674, _CACHOPO, (("r8",), ("r8-train-*.txt", "r8-test-*.txt"))),
    "webkb4": PublishedCorpus(4_199, _CACHOPO, (("webkb4",), ("webkb-train-stemmed.txt", "webkb-test-stemmed.txt"))),
    "tweets": PublishedCorpus(
        30_000, "TweetEval (Barbieri et al., 2020), or use any file of one tweet a line", (("tweets",), ("tweets.txt",))
    ),
}
CORPUS_NAMES = ("sample", *PUBLISHED_CORPORA)


def find_corpus(name: str, data_directory: PathLike | None = None) -> CorpusFiles:
    """Locate the corpus `name` in `data_directory`, or by default in the cache, downloading it if necessary."""
    published, name = get_choice("corpus", name, PUBLISHED_CORPORA), name.strip().lower()
    directory = get_cache_directory("corpora") if data_directory is None else Path(data_directory)
    paths = _find_local_copy(directory, published)
    if not paths and data_directory is None and published.downloads:
        paths = [_download_file(name, url, directory) for url in published.downloads]
    if not paths:
        raise InputError(f"The corpus {name} is not in {directory}. {_format_download_hint(name, directory)}")
    is_smart = name == "classic4" and not paths[0].name.lower().startswith(name)
    return CorpusFiles(name, tuple(paths), _SMART_FILES if is_smart else (), is_published=True)


def check_document_count(corpus_files: CorpusFiles, document_count: int) -> None:
    """Most publishers provide no checksum, so the document count substitutes for one."""
    published, directory = PUBLISHED_CORPORA[corpus_files.name], corpus_files.paths[0].parent
    if document_count != published.document_count:
        expected = published.document_count
        message = f"This copy of {corpus_files.name} has {document_count:,} documents, not the expected {expected:,}."
        if published.downloads and directory == get_cache_directory("corpora"):
            files = ", ".join(map(str, corpus_files.paths))
            raise InputError(
                f"{message} Delete {files} and try again. {_format_download_hint(corpus_files.name, directory)}"
            )
        emit_warning(message, WekabridgeWarning)


def _format_download_hint(name: str, directory: Path) -> str:
    page = PUBLISHED_CORPORA[name].page
    return f"Get it from {page} and put it in {directory}, as published or in a directory named {name}."


def _find_local_copy(directory: Path, published: PublishedCorpus) -> list[Path]:
    # Prefer an extracted copy to an archive, because it is faster to read.
    entries = sorted(directory.iterdir(), key=lambda path: (is_archive(path), path.name)) if directory.is_dir() else []
    by_name = {strip_archive_suffix(path.name).lower(): path for path in reversed(entries)}
    for patterns in published.file_patterns:
        matches = [[path for name, path in by_name.items() if fnmatchcase(name, pattern)] for pattern in patterns]
        if all(matches):
            return sorted(path for paths in matches for path in paths)
    return []


def _download_file(name: str, url: str, directory: Path) -> Path:
    import pooch

    file_name, checksum = url.rpartition("/")[2], PUBLISHED_CORPORA[name].downloads[url]
    if not (directory / file_name).exists():
        log_note(f"Downloading {url} into {directory}")
    pooch.get_logger().setLevel("WARNING")
    try:  # `retrieve` keeps a file only if it is complete and its checksum matches.
        downloader = pooch.HTTPDownloader(timeout=_DOWNLOAD_TIMEOUT)
        pooch.retrieve(url, checksum, file_name, directory, downloader=downloader)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot download {url}: {error}\n{_format_download_hint(name, directory)}") from error
    return directory / file_name
