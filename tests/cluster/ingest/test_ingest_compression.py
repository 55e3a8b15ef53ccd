"""Compressed text: its formats, damage to them, and the limits on size and memory."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from harness.loads import CSV, D1, failure_of, local, spec_for, totals_of

N = {"n": "long"}
HEADER, ROW = b"ts,n\n", f"{D1},1\n".encode()
TWO_ROWS = HEADER + ROW + f"{D1},2\n".encode()
ZSTD_SKIPPED_FRAME = b"\x50\x2a\x4d\x18\1\0\0\0x"


def zipped(*contents, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for index, content in enumerate(contents):
            archive.writestr(f"{index}.csv", content)
    return out.getvalue()


def zstd_frame(content, window_log=20):
    """Of one block that is not compressed."""
    return (
        b"\x28\xb5\x2f\xfd\0"
        + bytes([window_log - 10 << 3])
        + (len(content) << 3 | 1).to_bytes(3, "little")
        + content
    )


def xz(content, window_mib):
    return lzma.compress(
        content, filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": window_mib << 20}]
    )


def long_rows(count):
    """Each has 64 KiB."""
    return (f"{D1},1,".ljust(65535, "x") + "\n").encode() * count


def folder_of(tmp_path, files):
    folder = tmp_path / "in"
    folder.mkdir()
    for index, content in enumerate(files):
        (folder / f"day{index}.gz").write_bytes(content)
    return {"type": "local", "baseDir": str(folder), "filter": "*"}


def test_compression_is_told_by_content(cluster, datasource, tmp_path, pa):
    def lz4(content):
        return pa.compress(content, "lz4", asbytes=True)

    def zstd(content):
        return pa.compress(content, "zstd", asbytes=True)

    files = [TWO_ROWS, zipped(TWO_ROWS), zipped(TWO_ROWS, method=zipfile.ZIP_STORED)]
    files += [ZSTD_SKIPPED_FRAME + zstd_frame(TWO_ROWS, window_log=30)]
    for compress in gzip.compress, bz2.compress, lzma.compress, zstd, lz4:
        files += [compress(TWO_ROWS), compress(TWO_ROWS[:20]) + compress(TWO_ROWS[20:])]
    cluster.load(spec_for(datasource, folder_of(tmp_path, files), N, CSV))
    assert totals_of(cluster, datasource) == (2 * len(files), 3 * len(files))


BAD_FILES = {
    "header": (gzip.compress(HEADER), "found no rows"),
    "empty bzip2": (bz2.compress(b""), "found no rows"),
    "empty zip": (zipped(), "found no rows"),
    "cut gzip": (gzip.compress(TWO_ROWS)[:-5], "cut off"),
    "cut xz": (lzma.compress(TWO_ROWS)[:-20], "cut off"),
    "cut zstd": (zstd_frame(TWO_ROWS)[: -len(ROW)], "cut off"),
    "cut bzip2": (bz2.compress(TWO_ROWS)[:-5], "cannot decompress"),
    "checksum": (gzip.compress(TWO_ROWS)[:-8] + bytes(8), "cannot decompress"),
    "two layers": (bz2.compress(lzma.compress(TWO_ROWS)), "not UTF-8 text"),
    "zip": (zipped(TWO_ROWS, TWO_ROWS), "several files"),
    "zip's method": (zipped(TWO_ROWS, method=zipfile.ZIP_LZMA), "(lzma), but Henge reads only"),
    "window": (zstd_frame(TWO_ROWS, window_log=31), "window above the limit of 1024 MiB"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_damaged_or_empty_file_fails(cluster, datasource, tmp_path, case):
    content, cause = BAD_FILES[case]
    (tmp_path / "day1").write_bytes(content)
    assert cause in failure_of(cluster, spec_for(datasource, local(tmp_path / "day1"), N, CSV))


@pytest.mark.parametrize("missing", [4, 12])
def test_lz4_that_is_cut_off_fails(cluster, datasource, tmp_path, pa, missing):
    (tmp_path / "day1").write_bytes(pa.compress(TWO_ROWS, "lz4", asbytes=True)[:-missing])
    assert "cannot decompress" in failure_of(cluster, spec_for(datasource, local(tmp_path / "day1"), N, CSV))


def test_a_file_may_expand_only_so_far(cluster, datasource, tmp_path, pa):
    def spec(padding_bytes):
        """The file holds 272 MiB."""
        padding = ZSTD_SKIPPED_FRAME[:4] + padding_bytes.to_bytes(4, "little") + bytes(padding_bytes)
        rows = pa.compress(long_rows(256), "zstd", asbytes=True)
        (tmp_path / "day1").write_bytes(zstd_frame(b"ts,n,text\n") + rows * 17 + padding)
        return spec_for(datasource, local(tmp_path / "day1"), N, CSV)

    assert "day1: it expands beyond the limit on decompressed size" in failure_of(cluster, spec(0))
    cluster.load(spec(30_000))
    assert totals_of(cluster, datasource) == (17 * 256, 17 * 256)


def test_windows_stay_within_the_memory_setting(up, tmp_path):
    cluster = up(memory="64M", task_slots=1, threads=4, allow_local=[tmp_path])
    large = b"ts,n,text\n" + long_rows(256)
    cluster.load(spec_for("t", folder_of(tmp_path, [xz(large, 8)] * 6 + [xz(TWO_ROWS, 64)]), N, CSV))
    assert totals_of(cluster, "t") == (6 * 256 + 2, 6 * 256 + 3)
    (tmp_path / "wide").write_bytes(xz(large, 64))
    failure = failure_of(cluster, spec_for("t", local(tmp_path / "wide"), N, CSV))
    assert "a window of 64 MiB, but the memory setting allows" in failure
