//! Measures arrays, changes their types, and spells their values.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::timestamp_s_to_datetime;
use arrow_array::types::IntervalMonthDayNano;
use arrow_array::{
    Array, ArrayRef, GenericListArray, IntervalMonthDayNanoArray, LargeStringArray,
    OffsetSizeTrait, StringArray, make_array,
};
use arrow_cast::CastOptions;
use arrow_cast::base64::{BASE64_STANDARD, b64_encode};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::DataType::{self, *};
use arrow_schema::{ArrowError, Field, FieldRef};

type Result<T> = std::result::Result<T, ArrowError>;

/// The extension type of a UUID.
pub(super) const UUID: &str = "arrow.uuid";
/// INT96 counts Julian days.
const JULIAN_1970: i64 = 2_440_588;

/// A value that does not fit is an error, and never becomes null.
pub(crate) fn cast(array: &dyn Array, kind: &DataType) -> Result<ArrayRef> {
    arrow_cast::cast_with_options(array, kind, &CastOptions { safe: false, ..Default::default() })
}

/// About how many bytes its rows take once they are written out.
pub(super) fn size_of(array: &dyn Array) -> usize {
    fn of_items<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> usize {
        let (start, end) = (lists.offsets()[0].as_usize(), lists.offsets()[lists.len()].as_usize());
        size_of(&lists.values().slice(start, end - start))
    }
    array.len()
        + match array.data_type() {
            BinaryView => array.as_binary_view().total_bytes_len(),
            Utf8View => array.as_string_view().total_bytes_len(),
            Struct(_) => array.as_struct().columns().iter().map(|column| size_of(column)).sum(),
            List(_) => of_items(array.as_list::<i32>()),
            LargeList(_) => of_items(array.as_list::<i64>()),
            Map(..) => of_items(&array.as_map().clone().into()),
            FixedSizeList(..) => size_of(array.as_fixed_size_list().values()),
            Dictionary(..) => {
                let values = array.as_any_dictionary().values();
                array.len() * (size_of(values) / values.len().max(1))
            }
            kind if kind.is_nested() => 0,
            _ => array.to_data().get_slice_memory_size().unwrap_or(0),
        }
}

/// The fields of a struct, or the one of a list or a map.
pub(crate) fn children_of(kind: &DataType) -> Vec<FieldRef> {
    match kind {
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => vec![item.clone()],
        Struct(members) => members.to_vec(),
        _ => Vec::new(),
    }
}

/// Changes each array within structs, lists and maps. `field` says what the values stand for.
pub(crate) fn with_leaves(
    field: &Field,
    array: &ArrayRef,
    change: &mut dyn FnMut(&mut Field, &ArrayRef) -> Result<ArrayRef>,
) -> Result<(FieldRef, ArrayRef)> {
    let (mut field, data) = (field.clone(), array.to_data());
    let (mut fields, mut children) = (Vec::new(), Vec::new());
    for (field, child) in children_of(field.data_type()).iter().zip(data.child_data()) {
        let (field, child) = with_leaves(field, &make_array(child.clone()), change)?;
        fields.push(field);
        children.push(child.to_data());
    }
    let kind = match (array.data_type(), &fields[..]) {
        (List(_), [item]) => Some(List(item.clone())),
        (LargeList(_), [item]) => Some(LargeList(item.clone())),
        (&FixedSizeList(_, size), [item]) => Some(FixedSizeList(item.clone(), size)),
        (&Map(_, is_sorted), [pair]) => Some(Map(pair.clone(), is_sorted)),
        (Struct(_), _) => Some(Struct(fields.into())),
        _ => None,
    };
    let array = match kind {
        Some(kind) => make_array(data.into_builder().data_type(kind).child_data(children).build()?),
        None => change(&mut field, array)?,
    };
    Ok((field.with_data_type(array.data_type().clone()).into(), array))
}

/// Each value as JSON.
pub(super) fn json_of(field: &Field, array: &ArrayRef) -> Result<LargeStringArray> {
    let (field, array) = spelled(field, array)?;
    let options = EncoderOptions::default().with_explicit_nulls(true);
    let mut encoder = make_encoder(&field, &array, &options)?;
    let (mut json, mut ends) = (Vec::new(), vec![0]);
    for row in 0..array.len() {
        if !encoder.is_null(row) {
            encoder.encode(row, &mut json);
        }
        ends.push(json.len() as i64);
    }
    let ends = arrow_buffer::OffsetBuffer::new(ends.into());
    LargeStringArray::try_new(ends, json.into(), array.logical_nulls())
}

/// With strings in place of what JSON has no type for.
pub(super) fn spelled(field: &Field, array: &ArrayRef) -> Result<(FieldRef, ArrayRef)> {
    let keys = keys_in(field);
    with_leaves(field, array, &mut |field, array| {
        let kind = match field.data_type() {
            Dictionary(_, values) => values,
            kind => kind,
        };
        let typed: ArrayRef = match (kind, array.as_fixed_size_binary_opt()) {
            (_, Some(bytes)) if field.extension_type_name() == Some(UUID) => {
                Arc::new(StringArray::from_iter(bytes.iter().map(|bytes| bytes.map(uuid))))
            }
            (Timestamp(..), Some(bytes)) => Arc::new(
                bytes
                    .iter()
                    .map(|it| it.map(int96).transpose())
                    .collect::<Result<StringArray>>()?,
            ),
            (Interval(_), Some(bytes)) => Arc::new(IntervalMonthDayNanoArray::from_iter(
                bytes.iter().map(|it| it.map(interval)),
            )),
            // A zone's name would need a database. The instant is the same.
            (&Timestamp(unit, Some(_)), _) => cast(array, &Timestamp(unit, Some("+00:00".into())))?,
            (Date64, _) => cast(array, &Date32)?,
            (Binary | LargeBinary | BinaryView | FixedSizeBinary(_), _) => Arc::new(b64_encode(
                &BASE64_STANDARD,
                cast(array, &LargeBinary)?.as_binary::<i64>(),
            )),
            (kind, _) if kind.is_string() => cast(array, &Utf8View)?,
            (kind, _) => cast(array, kind)?,
        };
        let kind = typed.data_type();
        let is_text =
            kind.is_temporal() || kind.is_decimal() || keys.iter().any(|key| **key == *field);
        if is_text { cast(&typed, &Utf8View) } else { Ok(typed) }
    })
}

/// The fields that are keys of maps, which in JSON must be strings.
fn keys_in(field: &Field) -> Vec<FieldRef> {
    let children = children_of(field.data_type());
    let pair = children.first().filter(|_| matches!(field.data_type(), Map(..)));
    let key = pair.and_then(|pair| children_of(pair.data_type()).into_iter().next());
    children.iter().flat_map(|child| keys_in(child)).chain(key).collect()
}

fn uuid(bytes: &[u8]) -> String {
    let mut digits = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    [20, 16, 12, 8].into_iter().for_each(|at| digits.insert(at, '-'));
    digits
}

fn words(bytes: &[u8]) -> [u32; 3] {
    std::array::from_fn(|at| u32::from_le_bytes(bytes.as_chunks().0[at]))
}

/// No Arrow type has both its years and its nanoseconds.
fn int96(bytes: &[u8]) -> Result<String> {
    let [low, high, day] = words(bytes);
    let start = timestamp_s_to_datetime((i64::from(day) - JULIAN_1970) * 86_400);
    let since = std::time::Duration::from_nanos(u64::from(high) << 32 | u64::from(low));
    let time = start.map(|start| format!("{:?}", start + since));
    time.ok_or_else(|| ArrowError::CastError("a time is out of range".to_owned()))
}

fn interval(bytes: &[u8]) -> IntervalMonthDayNano {
    let [months, days, milliseconds] = words(bytes);
    IntervalMonthDayNano::new(months as i32, days as i32, i64::from(milliseconds) * 1_000_000)
}
