"""Parquet and Arrow files, as PyArrow, pandas, Polars, DuckDB and datasets write and read them."""

import base64
import datetime
import json
import random
import subprocess
import sys
import uuid
from decimal import Decimal
from pathlib import Path

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import tallygram as tg

GOOD, BAD = "w0é w1é", "never seen"


@pytest.fixture
def copy(lm):
    return tg.Filter(lm).run


@pytest.fixture
def choose(lm):
    """Keeps the rows whose text is GOOD."""
    return tg.Filter(lm, max_perplexity=2 * lm.perplexity([GOOD])).run


def read_arrow(path):
    with open(path, "rb") as file:
        is_file = file.read(6) == b"ARROW1"
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(pa.OSFile(path)).read_all()


def read_json(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def run(*arguments):
    line = [sys.executable, "-m", "tallygram", *arguments]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False)


LEAVES = [
    (pa.bool_(), lambda rng: rng.random() < 0.5),
    (pa.int8(), lambda rng: rng.randint(-128, 127)),
    (pa.uint32(), lambda rng: rng.getrandbits(32)),
    (pa.int64(), lambda rng: rng.getrandbits(64) - 2**63),
    (pa.uint64(), lambda rng: rng.getrandbits(64)),
    (pa.float32(), lambda rng: rng.randint(-999, 999) / 8),
    (pa.float64(), lambda rng: rng.uniform(-1e9, 1e9)),
    (pa.string(), lambda rng: 'é"\n' * rng.randint(0, 9)),
    (pa.large_string(), lambda rng: str(rng.random())),
    (pa.binary(), lambda rng: rng.randbytes(rng.randint(0, 20))),
    (pa.binary(3), lambda rng: rng.randbytes(3)),
    (pa.decimal128(9, 0), lambda rng: Decimal(rng.randint(-999, 999))),
    (pa.decimal128(27, 5), lambda rng: Decimal(rng.randint(-(10**20), 10**20)).scaleb(-5)),
    (pa.date32(), lambda rng: datetime.date.fromordinal(rng.randint(1, 3_652_059))),
    (pa.timestamp("us"), lambda rng: rng.randint(-6 * 10**16, 25 * 10**16)),
    (pa.time64("us"), lambda rng: rng.randrange(86_400 * 10**6)),
    (pa.null(), lambda rng: None),
]


def random_type(rng, depth):
    """A type, and what makes its values."""
    shape = rng.choice(["leaf", "list", "large list", "struct", "map"]) if depth else "leaf"
    if shape == "leaf":
        kind, make = rng.choice(LEAVES)
    elif shape == "struct":
        members = {f"m{at}": random_field(rng, f"m{at}", depth - 1) for at in range(1, 3)}
        kind = pa.struct([field for field, _ in members.values()])
        return kind, lambda rng: {name: make(rng) for name, (_, make) in members.items()}
    elif shape == "map":
        field, value = random_field(rng, "value", depth - 1)
        kind = pa.map_(pa.string(), field)
        return kind, lambda rng: [(f"k{at}", value(rng)) for at in range(rng.randint(0, 3))]
    else:
        field, item = random_field(rng, "element", depth - 1)
        kind = (pa.list_ if shape == "list" else pa.large_list)(field)
        return kind, lambda rng: [item(rng) for _ in range(rng.randint(0, 3))]
    return kind, make


def random_field(rng, name, depth):
    kind, make = random_type(rng, depth)
    if kind != pa.null() and rng.random() < 0.3:
        return pa.field(name, kind, nullable=False), make
    return pa.field(name, kind), lambda rng: make(rng) if rng.random() < 0.8 else None


def random_table(seed):
    rng = random.Random(seed)
    rows, columns = rng.randint(1, 200), [random_field(rng, f"c{at}", 3) for at in range(4)]
    columns.insert(2, (pa.field("text", pa.string()), lambda rng: rng.choice([GOOD, BAD])))
    arrays = [pa.array([make(rng) for _ in range(rows)], field.type) for field, make in columns]
    schema = pa.schema([field for field, _ in columns], metadata={"seed": str(seed)})
    return pa.Table.from_arrays(arrays, schema=schema)


def as_json(value):
    if isinstance(value, dict):
        return {name: as_json(member) for name, member in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="auto" if value.microsecond % 1000 else "milliseconds")
    if isinstance(value, Decimal | datetime.date):
        return str(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


@pytest.mark.parametrize("seed", range(25))
def test_random_schemas_keep_every_value(choose, seed):
    table, rng = random_table(seed), random.Random(seed)
    pq.write_table(
        table,
        "in.parquet",
        row_group_size=rng.choice([7, 1000]),
        compression=rng.choice(["none", "snappy", "zstd", "gzip", "lz4", "brotli"]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        use_dictionary=rng.random() < 0.5,
        store_decimal_as_integer=rng.random() < 0.5,
    )
    pa.feather.write_feather(table, "in.arrow", chunksize=50)
    expected = table.filter(pa.compute.equal(table["text"], GOOD))
    for source in ("in.parquet", "in.arrow"):
        for output in ("out.parquet", "out.arrow", "out.jsonl"):
            choose(source, output)
        copied = pq.read_table("out.parquet", page_checksum_verification=True)
        for found in (copied, read_arrow("out.arrow")):
            assert found.schema == table.schema and found.schema.metadata == table.schema.metadata
            assert found.to_pylist() == expected.to_pylist()
        assert read_json("out.jsonl") == as_json(expected.to_pylist(maps_as_pydicts="strict"))
        assert duckdb.sql("from 'out.parquet'").to_arrow_table().num_rows == len(expected)
        if source == "in.parquet":
            assert pq.read_metadata("out.parquet").schema.equals(pq.read_metadata(source).schema)


SPELLED = [
    (pa.array([Decimal(12), Decimal(-3)], pa.decimal128(5, 0)), ["12", "-3"]),
    (
        pa.array([Decimal("-0.05"), Decimal(10**45)], pa.decimal256(50, 2)),
        ["-0.05", f"{10**45}.00"],
    ),
    (pa.array([-1], pa.timestamp("ms")), ["1969-12-31T23:59:59.999"]),
    (pa.array([1], pa.timestamp("ns", "Asia/Tokyo")), ["1970-01-01T00:00:00.000000001Z"]),
    (pa.array([-719_529, 2_932_897], pa.date32()), ["-0001-12-31", "+10000-01-01"]),
    (pa.array([86_400_000], pa.date64()), ["1970-01-02"]),
    (pa.array([3_723_004], pa.time32("ms")), ["01:02:03.004"]),
    (pa.array([60, -1], pa.duration("s")), ["PT60S", "-PT1S"]),
    (pa.array([60], pa.duration("ms")), ["PT0.06S"]),
    (pa.array([uuid.UUID(int=2**127 + 11).bytes], pa.uuid()), [str(uuid.UUID(int=2**127 + 11))]),
    (pa.array(np.array([1.5, np.nan], np.float16)), [1.5, None]),
    (pa.array([[(1, "a")]], pa.map_(pa.int32(), pa.string())), [{"1": "a"}]),
    (pa.array([[1, 2], [3, 4]], pa.list_(pa.uint8(), 2)), [[1, 2], [3, 4]]),
    (pa.array(["b", None, "a"]).dictionary_encode(), ["b", None, "a"]),
    (pa.array(["more than twelve bytes"], pa.string_view()), ["more than twelve bytes"]),
]
ARROW_ONLY = [
    (pa.array([(1, -2, 3)], pa.month_day_nano_interval()), ["1 mons -2 days 0.000000003 secs"]),
    (pa.array([Decimal(1200)], pa.decimal128(2, -2)), ["1200"]),
    (pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]), ["a", "a", None]),
    (pa.array([[1], None, []], pa.list_view(pa.int8())), [[1], None, []]),
    (pa.array([{}, None], pa.struct([])), [{}, None]),
]


@pytest.mark.parametrize(
    ("values", "expected", "name"),
    [(*case, "in.parquet") for case in SPELLED]
    + [(*case, "in.arrow") for case in SPELLED + ARROW_ONLY],
    ids=lambda case: str(getattr(case, "type", "")),
)
def test_each_type_becomes_its_value_in_json(copy, values, expected, name):
    table = pa.table({"value": values, "text": [GOOD] * len(values)})
    (pq.write_table if name == "in.parquet" else pa.feather.write_feather)(table, name)
    copy(name, "out.jsonl")
    assert [row["value"] for row in read_json("out.jsonl")] == expected


def test_what_arrow_cannot_hold_is_copied_and_spelled(copy):
    times = [datetime.datetime(9999, 12, 31, 23, 59, 59, 999_999), datetime.datetime(1, 1, 1)]
    table = pa.table({"text": [GOOD] * 2, "at": times})
    pq.write_table(table, "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    copy("spark.parquet", "out.parquet")
    assert pq.read_metadata("out.parquet").schema.column(1).physical_type == "INT96"
    assert pq.read_table("out.parquet", coerce_int96_timestamp_unit="us").equals(table)
    copy("spark.parquet", "out.jsonl")
    assert [row["at"] for row in read_json("out.jsonl")] == [
        "9999-12-31T23:59:59.999999",
        "0001-01-01T00:00:00",
    ]
    with pytest.raises(ValueError, match='cannot hold the values of "at"'):
        copy("spark.parquet", "out.arrow")

    key = str(uuid.UUID(int=7))
    duckdb.sql(f"""copy (select '{GOOD}' as text, interval '14 months 2 days 3.004 seconds' as span,
        '{key}'::uuid as key, 'x'::enum('x') as kind, -1.5::decimal(19, 1) as price,
        '{{"a":1}}'::json as doc) to 'duck.parquet'""")
    copy("duck.parquet", "out.parquet", add_scores=True)
    original, found = duckdb.sql("from 'duck.parquet'"), duckdb.sql("from 'out.parquet'")
    assert found.types[:6] == original.types
    assert found.select("span::text, key::text, price::text").fetchall() == [
        ("1 year 2 months 2 days 00:00:03.004", key, "-1.5")
    ]
    copy("duck.parquet", "out.jsonl")
    assert read_json("out.jsonl") == [
        {
            "text": GOOD,
            "span": "14 mons 2 days 3.004000000 secs",
            "key": key,
            "kind": "x",
            "price": "-1.5",
            "doc": '{"a":1}',
        }
    ]


def test_a_type_that_only_polars_knows_is_copied(copy):
    frame = pl.DataFrame({"text": [GOOD], "wide": pl.Series([2**100], dtype=pl.Int128)})
    frame.write_parquet("in.parquet")
    copy("in.parquet", "out.parquet")
    assert pl.read_parquet("out.parquet").equals(frame)


def test_typed_columns_are_cells_and_ids(command):
    key, day = uuid.UUID(int=7), datetime.date(2024, 3, 1)
    columns = {"id": pa.array([key.bytes], pa.uuid()), "name": [711], "day": [day], "l": [["a"]]}
    pq.write_table(pa.table(columns | {"post": [{"price": Decimal("1.50")}]}), "in.parquet")
    for field, text in [("name", "711"), ("post.price", "1.50")]:
        [row] = command(f"docs keywords in.parquet --field {field} --tokens whitespace")
        assert (row["id"], row["term"]) == (str(key), text)
    with pytest.raises(ValueError, match='"l" does not hold text'):
        tg.Aligner.train(Path("in.parquet"), columns=("name", "l"))
    command("docs dedup in.parquet --field name -o out.csv")
    assert pd.read_csv("out.csv", dtype=str).iloc[0].tolist()[:4] == [
        str(key),
        "711",
        str(day),
        '["a"]',
    ]


def test_arrows_seconds_stay_times_in_parquet(copy):
    when = datetime.datetime(2020, 1, 2, 3, 4, 5)
    kinds = {"text": pa.string(), "at": pa.list_(pa.timestamp("s")), "hour": pa.time32("s")}
    table = pa.table({"text": [GOOD], "at": [[when]], "hour": [when.time()]}, pa.schema(kinds))
    pa.feather.write_feather(table, "in.feather")
    copy("in.feather", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == table.to_pylist()


def test_a_changed_byte_is_an_error(lm, train):
    table = pa.table({"text": train})
    pq.write_table(table, "in.parquet", compression="none", write_page_checksum=True)
    data = Path("in.parquet").read_bytes()
    Path("in.parquet").write_bytes(data.replace(train[9].encode(), b"x" + train[9][1:].encode(), 1))
    with pytest.raises(ValueError, match=r"in\.parquet: not readable as Parquet: .*checksum"):
        lm.evaluate(Path("in.parquet"))


@pytest.mark.parametrize("name", ["in.parquet", "in.arrow", "in.arrows"])
def test_damage_is_an_error_and_never_a_panic(copy, capfd, name):
    table, rng, refused = random_table(3)[:20], random.Random(1), 0
    table = table.append_column("kind", table["text"].dictionary_encode())
    pq.write_table(table, "whole.parquet", compression="none")
    copy("whole.parquet", name) if name != "in.parquet" else Path("whole.parquet").rename(name)
    whole = Path(name).read_bytes()
    for turn in range(400):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
        Path(name).write_bytes(data if turn % 20 else data[: rng.randrange(1, len(data))])
        try:
            copy(name, ["out.jsonl", "out.parquet", "out.arrow"][turn % 3])
        except ValueError:
            refused += 1
    assert refused > 40
    assert "panicked" not in capfd.readouterr().err


def test_text_that_is_not_utf8_has_its_row(lm):
    texts = pa.array([GOOD.encode()] * 4 + [b"\xff"]).view(pa.string())
    pq.write_table(pa.table({"text": texts}), "in.parquet", row_group_size=2)
    with pytest.raises(ValueError, match=r"in\.parquet, line 5: .*UTF-8"):
        lm.evaluate(Path("in.parquet"))
    with pytest.warns(match="skipped 1 invalid"):
        found = lm.evaluate(tg.Files("in.parquet", skip_invalid=True))
    assert found == lm.evaluate([GOOD] * 4) | {"skipped_invalid": 1}


def write_pandas(name, index=None, **columns):
    rows = len(next(iter(columns.values()), index))
    pd.DataFrame({"text": [GOOD, BAD] * (rows // 2), **columns}, index=index).to_parquet(name)


@pytest.mark.parametrize(
    "write",
    [
        lambda name, at: pl.DataFrame(
            {"text": [GOOD], "kind": pl.Series(["ab"[at]], dtype=pl.Enum(["ab"[at]]))}
        ).write_parquet(name),
        lambda name, at: pq.write_table(
            pa.table(
                {"text": [GOOD], "l": pa.array([[60]], pa.list_(pa.duration(["s", "ms"][at])))}
            ),
            name,
        ),
        lambda name, at: write_pandas(
            name, kind=pd.Categorical(["a", "b"], list(["ab", "ba"][at]), ordered=True)
        ),
        lambda name, at: (
            datasets.Dataset.from_dict({"text": [GOOD], "label": [0]})
            .cast_column("label", datasets.ClassLabel(names=[["no", "yes"], ["yes", "no"]][at]))
            .to_parquet(name)
        ),
    ],
    ids=["enums", "durations", "ordered categories", "class labels"],
)
def test_files_that_mean_different_things_do_not_share_one(copy, write):
    write("a.parquet", 0), write("b.parquet", 1)
    copy(["a.parquet", "a.parquet"], "same.parquet")
    assert pl.read_parquet("same.parquet").equals(pl.read_parquet(["a.parquet"] * 2))
    with pytest.raises(
        ValueError, match=r"b\.parquet: its columns differ from those of a\..* at .(kind|l|label)."
    ):
        copy(["a.parquet", "b.parquet"], "out.parquet")
    assert not Path("out.parquet").exists()


def test_files_of_different_writers_share_one(copy):
    table = pa.table({"text": [GOOD], "n": [1]})
    pq.write_table(table.replace_schema_metadata({"shard": "a"}), "a.parquet")
    pl.from_arrow(table).write_parquet("b.parquet")
    copy(["a.parquet", "b.parquet"], "out.parquet")
    found = pq.read_table("out.parquet")
    assert found.to_pylist() == table.to_pylist() * 2 and not found.schema.metadata


def test_categories_keep_their_order_and_can_be_joined(copy, choose):
    sizes = pd.Categorical(
        ["large", "small", None, "large"] * 3000, ["small", "unused", "large"], True
    )
    write_pandas("in.parquet", size=sizes)
    choose("in.parquet", "out.parquet", add_scores=True)
    pd.testing.assert_extension_array_equal(
        pd.read_parquet("out.parquet")["size"].array, sizes[::2]
    )

    names = {file: [f"{file}{at}" for at in range(100)] for file in "ab"}
    for file, own in names.items():
        write_pandas(f"{file}.parquet", kind=pd.Categorical(own))
    copy(["a.parquet", "b.parquet"], "out.parquet")
    for read in (pd.read_parquet, pl.read_parquet):
        assert list(read("out.parquet")["kind"]) == names["a"] + names["b"]
    assert pd.read_parquet("out.parquet")["kind"].dtype == "category"


def test_a_range_index_never_labels_other_rows(copy, choose):
    def labels(job, *indexes):
        for at, index in enumerate(indexes):
            write_pandas(f"{at}.parquet", index)
        job([f"{at}.parquet" for at in range(len(indexes))], "out.parquet")
        index = pd.read_parquet("out.parquet").index
        return index.name, list(index)

    assert labels(copy, pd.RangeIndex(10, 14, name="id")) == ("id", [10, 11, 12, 13])
    # As many rows are kept as the first file has.
    assert labels(choose, pd.RangeIndex(10, 14), pd.RangeIndex(4)) == (None, [0, 1, 2, 3])
    ranges = pd.RangeIndex(10, 14, name="id"), pd.RangeIndex(9, 0, -5, name="id")
    assert labels(choose, *ranges) == ("id", [10, 12, 9])
    assert labels(choose, pd.RangeIndex(10, 14, name="text")) == ("text", [10, 12])
    assert labels(choose, pd.Index([7, 3], name="id"), pd.Index([9, 1], name="id")) == (
        "id",
        [7, 9],
    )


@pytest.mark.parametrize("name", ["in.parquet", "in.feather"])
def test_a_named_range_index_is_a_column(choose, command, name):
    frame = pd.DataFrame({"text": [GOOD, BAD] * 3}, pd.RangeIndex(100, 118, 3, name="doc"))
    table = pa.Table.from_pandas(frame)
    pq.write_table(table, "in.parquet", row_group_size=4)
    pa.feather.write_feather(table, "in.feather", chunksize=4)
    for output, read in {
        "out.parquet": pd.read_parquet,
        "out.arrow": pd.read_feather,
        "out.csv": lambda path: pd.read_csv(path, index_col="doc"),
        "out.jsonl": lambda path: pd.DataFrame(read_json(path)).set_index("doc"),
    }.items():
        choose(name, output, add_scores=True)
        pd.testing.assert_frame_equal(read(output)[["text"]], frame[::2])
    rows = command(f"docs keywords {name} --field doc --id-field doc --tokens whitespace")
    assert [(row["id"], row["term"]) for row in rows] == [(at, str(at)) for at in frame.index]

    # PyArrow keeps the range of a table that it cuts, and pandas then ignores it.
    pq.write_table(table[2:], "in.parquet"), pa.feather.write_feather(table[2:], "in.feather")
    choose(name, "out.jsonl")
    assert read_json("out.jsonl") == [{"text": GOOD}] * 2


def test_arrow_shards_share_their_categories(copy):
    kinds = [["b", None, "a"], [f"k{at}" for at in range(200)] + ["a"]]
    for at, own in enumerate(kinds):
        frame = pd.DataFrame({"text": GOOD, "kind": pd.Categorical(own)})
        frame.to_feather(f"{at}.feather")
        frame = pl.DataFrame({"text": GOOD, "kind": pl.Series(own, dtype=pl.Categorical)})
        nested = frame.with_columns(kinds=pl.concat_list("kind"), texts=pl.concat_list("text"))
        nested.write_ipc(f"{at}.arrow")
    for extension in ("feather", "arrow"):
        copy([f"0.{extension}", f"1.{extension}"], "out.arrow")
        assert pl.read_ipc("out.arrow")["kind"].to_list() == kinds[0] + kinds[1]
        assert pa.types.is_dictionary(read_arrow("out.arrow")["kind"].type)
    whole = pl.concat([pl.read_ipc("0.arrow"), pl.read_ipc("1.arrow")])
    assert pl.read_ipc("out.arrow").equals(whole)
    copy(["0.arrow", "1.arrow"], "out.parquet")
    assert pl.read_parquet("out.parquet").equals(whole)
    assert list(pd.read_parquet("out.parquet")["texts"][0]) == [GOOD]


def test_arrows_ordered_categories_keep_their_order(copy):
    for order in ("abc", "cba"):
        frame = pd.DataFrame({"text": GOOD, "size": pd.Categorical(["a", "c"], list(order), True)})
        frame.to_feather(f"{order}.arrow")
        for output, read in [("out.parquet", pd.read_parquet), ("out.arrow", pd.read_feather)]:
            copy(f"{order}.arrow", output)
            pd.testing.assert_frame_equal(read(output), frame)
    with pytest.raises(ValueError, match=r'columns differ .* at "size"'):
        copy(["abc.arrow", "cba.arrow"], "out.arrow")
    enum = pl.DataFrame({"text": GOOD, "size": pl.Series(["a"], dtype=pl.Enum(["c", "a"]))})
    enum.write_ipc("enum.arrow")
    for output, read in [("out.parquet", pl.read_parquet), ("out.arrow", pl.read_ipc)]:
        copy("enum.arrow", output)
        assert read(output).equals(enum) and read(output).schema == enum.schema


@pytest.mark.parametrize("other", [{"note": [1], "z": [1]}, {"z": [1]}])
@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
def test_the_column_that_differs_is_named(copy, other, output):
    pq.write_table(pa.table({"text": [GOOD], "note": ["a"], "z": [1]}), "a.parquet")
    pq.write_table(pa.table({"text": [GOOD], **other}), "b.parquet")
    for files in (["a.parquet", "b.parquet"], ["b.parquet", "a.parquet"]):
        with pytest.raises(ValueError, match=r'columns differ .* at "note"'):
            copy(files, output)


def test_hives_maps_are_copied(copy):
    kind = pa.map_(pa.string(), pa.field("value", pa.int8(), nullable=False))
    table = pa.table({"text": [GOOD], "tags": pa.array([[("a", 1), ("b", 2)]], kind)})
    pq.write_table(table, "in.parquet", store_schema=False)
    # The map becomes required and its members optional, which leaves the pages right.
    data = Path("in.parquet").read_bytes()
    for name, old, new in [(b"\4tags", 2, 0), (b"\3key", 0, 2), (b"\5value", 0, 2)]:
        assert data.count(bytes([old, 0x18]) + name) == 1
        data = data.replace(bytes([old, 0x18]) + name, bytes([new, 0x18]) + name)
    Path("in.parquet").write_bytes(data)
    copy("in.parquet", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == table.to_pylist()


def test_statistics_and_bytes_do_not_depend_on_threads(copy):
    rng, rows = np.random.default_rng(1), 6000
    columns = {
        "text": [GOOD] * rows,
        "name": [f"{rng.random()}" for _ in range(rows)],
        "signed": rng.integers(-(2**62), 2**62, rows),
        "unsigned": rng.integers(0, 2**64, rows, dtype=np.uint64),
        "real": pa.array(rng.normal(size=rows), mask=rng.random(rows) < 0.1),
    }
    pq.write_table(pa.table(columns), "in.parquet", row_group_size=1500)
    copy("in.parquet", "one.parquet", threads=1), copy("in.parquet", "many.parquet", threads=8)
    assert Path("one.parquet").read_bytes() == Path("many.parquet").read_bytes()
    asked = "select stats_min_value, stats_max_value, stats_null_count from parquet_metadata('{}')"

    found, expected = (duckdb.sql(asked.format(f"{n}.parquet")).fetchall() for n in ("one", "in"))
    assert found == expected


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak of memory from /proc")
def test_a_repeated_value_is_in_memory_once(lm):
    large = pa.DictionaryArray.from_arrays([0] * 50, ["x" * 5_000_000])
    table = pa.table({"text": [GOOD] * 50, "large": large})
    pq.write_table(table, "in.parquet", store_schema=False, compression="zstd")
    lm.save("lm.tgm")
    script = """if True:
        import re, tallygram as tg
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        lm = tg.LanguageModel.load("lm.tgm")
        before = peak()
        lm.score_files("in.parquet", "out.parquet", threads=2)
        lm.evaluate(tg.Files("in.parquet", field="large"), threads=2)
        print(peak() - before)"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 120_000
    assert duckdb.sql("select sum(strlen(large)) from 'out.parquet'").fetchall() == [(250_000_000,)]


def test_arrow_files_of_every_writer(lm, held_out, choose):
    frame = pl.DataFrame({"n": range(len(held_out)), "text": held_out})
    frame.write_ipc("polars.arrow", compression="zstd")
    frame.write_ipc_stream("polars.arrows", compression="lz4")
    frame.with_columns(pl.col("text").cast(pl.Categorical)).write_ipc("coded.ipc")
    frame.to_pandas().to_feather("pandas.feather")
    datasets.Dataset.from_polars(frame).save_to_disk("saved", num_shards=2)
    for name in ("polars.arrow", "polars.arrows", "coded.ipc", "pandas.feather", "saved"):
        assert lm.evaluate(Path(name)) == lm.evaluate(held_out)

    lm.score_files("polars.arrow", "out.arrow")
    assert pl.read_ipc("out.arrow").select("n", "text").equals(frame)
    lm.score_files("saved", "stream.arrow")
    scored = datasets.Dataset.from_file("stream.arrow")
    assert scored["text"] == held_out
    assert scored["log10_prob"] == lm.score_batch(held_out).tolist()

    pl.DataFrame({"text": [GOOD, BAD * 10_000]}).write_ipc("views.arrow")
    choose("views.arrow", "out.arrow")
    assert Path("out.arrow").stat().st_size < 2000


@pytest.mark.parametrize(
    ("start", "message"), [(b"FEA1" + bytes(20), "Feather 1"), (b"some text", "does not begin as")]
)
def test_what_is_not_arrow_is_refused(lm, start, message):
    Path("in.feather").write_bytes(start)
    with pytest.raises(ValueError, match=f"not readable as Arrow: .*{message}"):
        lm.evaluate(Path("in.feather"))


def test_json_gets_the_types_that_hold_all_its_values(lm):
    early = {"text": GOOD, "real": 1, "id": 1, "huge": 1, "mixed": 1, "tags": [], "post": {"a": 1}}
    late = {"text": BAD, "real": 0.5, "id": 2**64 - 1, "huge": 10**30, "mixed": "one"}
    late |= {"tags": [[True, None]], "post": {"b": "é\n"}, "late": "x", "nan": float("nan")}
    lines = [json.dumps(row) for row in [early] * 15_000 + [late]]
    Path("in.jsonl").write_text("\n".join(lines), encoding="utf-8")
    lm.score_files("in.jsonl", "out.parquet"), lm.score_files("in.jsonl", "out.arrow")
    table = pq.read_table("out.parquet")
    assert table.equals(read_arrow("out.arrow")) and len(table) == len(lines)
    assert table["tokens"].type == pa.int64()
    assert table["log10_prob"][-2:].to_pylist() == lm.score_batch([GOOD, BAD]).tolist()
    assert table.select(list(late))[-2:].to_pylist() == [
        early
        | {
            "id": "1",
            "huge": "1",
            "mixed": "1",
            "post": {"a": 1, "b": None},
            "late": None,
            "nan": None,
        },
        late
        | {
            "id": str(2**64 - 1),
            "huge": str(10**30),
            "post": {"a": None, "b": "é\n"},
            "late": "x",
            "nan": None,
        },
    ]


@pytest.mark.parametrize(
    "values",
    [
        [[{"x": 1}, None], [None, {"x": 2}], None],
        [[[1, 2], None], [None, [None]]],
        [1e300, 0.5, -1e19],
        [{"a": {"v": 0.5}, "b": {"v": 2**53 + 1}}],
        [{}, None],
    ],
)
def test_json_keeps_its_values(copy, values):
    Path("in.jsonl").write_text("\n".join(json.dumps({"text": GOOD, "a": a}) for a in values))
    for output, read in [("out.parquet", pq.read_table), ("out.arrow", read_arrow)]:
        copy("in.jsonl", output)
        assert read(output)["a"].to_pylist() == [value or None for value in values]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([2**60 + 1, 0.5], '"a" has both fractions'),
        ([{"b": 1}, 2], '"a" has both objects'),
        ([{"b": [1]}, {"b": 1}], '"a.b" has both arrays'),
        ([json.loads("[" * 200 + "]" * 200)], '"a" is nested too deeply'),
        ([{str(at): 1} for at in range(5000)], "over 4096 different fields"),
    ],
)
def test_json_that_no_type_holds_is_refused(copy, values, message):
    Path("in.jsonl").write_text("\n".join(json.dumps({"text": GOOD, "a": a}) for a in values))
    with pytest.raises(ValueError, match=f"cannot be written in this format: .*(?i:{message})"):
        copy("in.jsonl", "out.parquet")


def test_every_library_reads_tables_and_text_as_parquet(lm, copy):
    Path("in.csv").write_text(f"id,text\n007,{GOOD}\n", encoding="utf-8")
    lm.score_files("in.csv", "out.parquet")
    loaded = datasets.Dataset.from_parquet("out.parquet", cache_dir="cache")
    for frame in (pd.read_parquet("out.parquet"), pl.read_parquet("out.parquet"), loaded):
        assert [list(frame[name]) for name in ("id", "text", "tokens")] == [["007"], [GOOD], [3]]
    Path("in.txt").write_text(f"{GOOD}\n{BAD}\n", encoding="utf-8")
    copy("in.txt", "out.parquet")
    assert duckdb.sql("from 'out.parquet'").fetchall() == [(GOOD,), (BAD,)]


def test_no_rows_still_give_a_file(lm, choose):
    Path("in.jsonl").write_text(json.dumps({"text": BAD}), encoding="utf-8")
    pq.write_table(pa.table({"text": [BAD]}), "in.parquet")
    for source in ("in.jsonl", "in.parquet"):
        choose(source, "out.parquet"), choose(source, "out.arrow")
        assert duckdb.sql("select text from 'out.parquet'").fetchall() == []
        assert pl.read_ipc("out.arrow").columns == ["text"]


def test_the_command_reads_a_pipe_and_prints_only_its_error(lm):
    lm.save("lm.tgm")
    pa.feather.write_feather(pa.table({"text": [GOOD], "n": [711]}), "in.arrow")
    line = [sys.executable, "-m", "tallygram", "lm", "score", "lm.tgm", "-", "--json"]
    piped = subprocess.check_output(
        [*line, "--format", "arrow"], input=Path("in.arrow").read_bytes()
    )
    assert json.loads(piped)["n"] == 711
    Path("in.arrow").write_bytes(Path("in.arrow").read_bytes()[:-20])
    ended = run("lm", "score", "lm.tgm", "in.arrow")
    assert ended.returncode == 1 and ended.stderr.startswith(
        "error: in.arrow: not readable as Arrow"
    )
