"""Deep storage in a directory and on a real S3 server, driven through tests/probes/probe_store.c."""

import hashlib
import random
import time

import pytest

OK, INVALID, NOT_FOUND, IO = 0, 1, 3, 12
ODD_KEYS = [
    "a b",
    "a+b",
    "a=b&c",
    "100%",
    "%2F",
    "서울/ü",
    "q?x#y",
    "~*'(!)",
    "<a>&amp;",
    "t_2024-03-01T00:00:00.000Z",
]


class Store:
    def __init__(self, build, location, env=None):
        self.build, self.location, self.env = build, location, env

    def attempt(self, *arguments):
        return self.build.run("probe_store", self.location, *arguments, env=self.env, text=False)

    def __call__(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == OK, result.stderr
        return result.stdout

    def entries(self, *prefix_and_after):
        return [entry.split(" ", 2) for entry in self("list", *prefix_and_after).decode().split("\0")[:-1]]

    def keys(self, *prefix_and_after):
        return [key for _, _, key in self.entries(*prefix_and_after)]


@pytest.fixture(params=["directory", "s3"])
def store(request, build, tmp_path):
    if request.param == "s3":
        s3 = request.getfixturevalue("s3")
        store = Store(build, s3.new_location(), s3.variables)
    else:
        store = Store(build, tmp_path / "deep")
    store("create")
    store("create")
    return store


def test_keys_may_hold_any_character(store):
    store("put", *ODD_KEYS)
    assert store.keys("") == sorted(ODD_KEYS, key=str.encode)
    for key in ODD_KEYS:
        assert store("get", key) == key.encode()
        assert store.keys(key) == [key]
        store("delete", key)
    assert store.keys("") == []


@pytest.mark.parametrize("size", [0, 1, (32 << 20) + 1], ids=["empty", "tiny", "multipart"])
def test_a_file_comes_back_as_it_went(store, tmp_path, size):
    data = random.Random(size).randbytes(size)
    (tmp_path / "in").write_bytes(data)
    store("put", "a b/c")
    store("put-file", "a b/c", tmp_path / "in")
    store("get-file", "a b/c", tmp_path / "new/out")
    assert hashlib.md5((tmp_path / "new/out").read_bytes()).digest() == hashlib.md5(data).digest()
    assert int(store("size", "a b/c")) == size
    assert store("range", "a b/c", size // 3, size // 1000) == data[size // 3 :][: size // 1000]
    [(listed_size, modified_ms, _)] = store.entries("a")
    assert int(listed_size) == size and abs(int(modified_ms) / 1000 - time.time()) < 3600


def test_a_range_is_exact_or_fails(store):
    store("put", "0123456789")
    assert [store("range", "0123456789", *at) for at in [(0, 10), (0, 1), (9, 1)]] == [
        b"0123456789",
        b"0",
        b"9",
    ]
    assert [store.attempt("range", "0123456789", *at).returncode for at in [(5, 6), (10, 1)]] == [IO, IO]


def test_a_missing_object_is_not_found_and_leaves_no_file(store, tmp_path):
    store("put", "folder/object")
    for key in ("absent", "folder/object/below"):
        for call in [
            ("get", key),
            ("size", key),
            ("range", key, 0, 1),
            ("get-file", key, tmp_path / "to/out"),
        ]:
            assert store.attempt(*call).returncode == NOT_FOUND, call
        store("delete", key)
    assert list(tmp_path.glob("to/*")) == []


def test_listing_takes_a_prefix_and_a_start(store):
    store("put", "m/1", "m/2", "m/3/a", "m/3/b", "m/4", "n", "l/1", "mm/1")
    assert store.keys("m/") == ["m/1", "m/2", "m/3/a", "m/3/b", "m/4"]
    assert store.keys("m") == ["m/1", "m/2", "m/3/a", "m/3/b", "m/4", "mm/1"]
    assert store.keys("m/", "m/2") == ["m/3/a", "m/3/b", "m/4"]
    assert store.keys("m/", "m/3/a") == ["m/3/b", "m/4"]
    assert store.keys("m/", "m/4") == store.keys("absent/") == []


def test_listing_goes_past_a_page(build, s3):
    store = Store(build, s3.new_location(), s3.variables)
    keys = [f"many/{number // 700}/{number:04} +" for number in range(1010)]
    store("create")
    store("put", *keys)
    assert store.keys("many/") == keys


def test_a_directory_lists_in_byte_order_and_hides_unfinished_files(build, tmp_path):
    store = Store(build, f"file://{tmp_path}")
    store("put", "a/b", "a-b", "a0")
    (tmp_path / ".unfinished-123456").touch()
    assert store.keys("") == ["a-b", "a/b", "a0"]
    store("delete", "a/b")
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("key", ["../outside", "a/../../outside", "/outside", "a//b", ""])
def test_a_key_cannot_leave_its_directory(build, tmp_path, key):
    store = Store(build, tmp_path / "deep")
    assert [store.attempt(verb, key).returncode for verb in ("put", "get", "delete")] == [INVALID] * 3
    assert list(tmp_path.iterdir()) == []


def test_other_programs_see_the_same_keys(build, s3):
    store = Store(build, "s3://henge//shared +/", s3.variables)
    store("create")
    store("put", "ours é+=")
    s3.put("henge", "shared +/theirs é+=", b"theirs")
    assert s3.get("henge", "shared +/ours é+=") == "ours é+=".encode()
    assert store("get", "theirs é+=") == b"theirs"


def test_wrong_keys_and_a_missing_bucket_are_named_and_not_taken_for_absence(build, s3):
    wrong = Store(build, "s3://henge", s3.variables | {"AWS_SECRET_ACCESS_KEY": "not-the-secret"})
    result = wrong.attempt("create")
    assert result.returncode == INVALID and b"SignatureDoesNotMatch" in result.stderr
    assert b"not-the-secret" not in result.stderr and s3.access_key.encode() not in result.stderr
    for call in [("get", "a"), ("list", "")]:
        result = Store(build, "s3://no-such-bucket", s3.variables).attempt(*call)
        assert result.returncode == INVALID and b"NoSuchBucket" in result.stderr
