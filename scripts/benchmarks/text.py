"""Time loading, stemming and weighting a corpus against scikit-learn's TfidfVectorizer, which does not stem.

Both read the same source, remove headers and stop words, and strip markup with the same parser.
Each is timed in a warm process, and in a new process, including imports.
`text.py large_document [MEGABYTES]` measures the memory used to export one large document.
"""

import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

from timing import format_seconds, get_corpus_archive, measure_best_time, print_header, print_row


def run_wekabridge(source, kind):
    from wekabridge.text import prepare

    return prepare(source).weights


def run_scikit_learn(source, kind):
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [data.decode(errors="replace") for data in read_files(Path(source))]
    if kind == "lines":
        texts = texts[0].splitlines()
    if kind in ("news", "html"):
        texts = [text.partition("\n\n")[2] or text for text in texts]
    if kind == "html":
        from selectolax.lexbor import LexborHTMLParser

        texts = [LexborHTMLParser(text).text(separator=" ") for text in texts]
    return TfidfVectorizer(stop_words="english").fit_transform(texts)


def read_files(source):
    if source.is_dir():
        return [path.read_bytes() for path in source.rglob("*") if path.is_file()]
    if source.suffix == ".txt":
        return [source.read_bytes()]
    with tarfile.open(source) as archive:
        return [archive.extractfile(member).read() for member in archive if member.isfile()]


def extract_corpus(name, directory):
    with tarfile.open(get_corpus_archive(name)) as archive:
        archive.extractall(directory, filter="data")
    return Path(directory) / name


def benchmark_corpus(title, source, kind):
    functions = (run_wekabridge, run_scikit_learn)
    for function in functions:
        function(source, kind)
    warm_times = [measure_best_time(lambda function=function: function(source, kind)) for function in functions]
    commands = [[sys.executable, __file__, function.__name__, source, kind] for function in functions]
    cold_times = [
        measure_best_time(lambda command=command: subprocess.run(command, check=True), 2) for command in commands
    ]
    print_row(
        title,
        *(
            cell
            for our_time, baseline_time in (warm_times, cold_times)
            for cell in (format_seconds(our_time), format_seconds(baseline_time), f"{baseline_time / our_time:.1f}x")
        ),
    )


def main():
    from wekabridge.datasets.corpora.published import SAMPLE_PATH

    print_header(
        "Corpus", "wekabridge", "TfidfVectorizer", "Speed-up", "wekabridge, new process", "Its peer", "Speed-up"
    )
    with tempfile.TemporaryDirectory() as directory:
        benchmark_corpus("20 Newsgroups, folder", extract_corpus("20newsgroups", directory), "news")
        benchmark_corpus("20 Newsgroups, tar.xz", get_corpus_archive("20newsgroups"), "news")
        benchmark_corpus("WebKB (HTML), folder", extract_corpus("webkb", directory), "html")
        benchmark_corpus("Classic4, folder", extract_corpus("classic4", directory), "plain")
        benchmark_corpus("30,000 tweets, one file", extract_corpus("tweets", directory) / "tweets.txt", "lines")
        benchmark_corpus("The sample, 120 documents", SAMPLE_PATH, "lines")


def benchmark_large_document(megabytes="200"):
    """Measure the peak memory of exporting one document of newsgroup text, with curly quotes and CRLF newlines."""
    import psutil

    from wekabridge import load_corpus

    text = "\u201c" + "\r\n".join(load_corpus(get_corpus_archive("20newsgroups")).texts)
    print_header(f"One document of {megabytes} MB", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as directory:
        for label, content in (("large", (text * 9)[: int(megabytes) * 10**6]), ("small", "a short note")):
            (path := Path(directory, "corpus", label, "1.txt")).parent.mkdir(parents=True)
            path.write_bytes(content.encode())
        for form in ("vectors", "text"):
            command = [sys.executable, "-m", "wekabridge", "export", "corpus", "--as", form, "--out", f"{form}.arff"]
            start_time, peak_bytes = time.perf_counter(), 0
            with psutil.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    with suppress(psutil.Error):
                        peak_bytes = max(peak_bytes, process.memory_info().rss)
                    time.sleep(0.005)
            if process.returncode:
                sys.exit(f"export --as {form} failed.")
            print_row(
                f"`export --as {form}`", format_seconds(time.perf_counter() - start_time), f"{peak_bytes / 1e9:.2f} GB"
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    commands = {
        "large_document": benchmark_large_document,
        "run_wekabridge": run_wekabridge,
        "run_scikit_learn": run_scikit_learn,
    }
    commands[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] else main()
