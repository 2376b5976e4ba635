//! LAS 1.0 to 1.4 with point formats 0 to 10, and LAZ, which the `laz` crate decompresses.
//!
//! The `las` crate would not serve: it must seek, and allocates what a header declares.

mod compressed;
mod fields;
mod header;

use std::io::BufReader;

use compressed::Chunks;
use fields::Conversion;
use header::Header;

use super::{Fixed, Records, stream_of};
use crate::io::scalar::ByteOrder;
use crate::io::source::{Source, count_rest};
use crate::io::{Error, Result};

/// The major version keeps out a text that starts with the same letters.
pub(in crate::io) fn has_signature(head: &[u8]) -> bool {
    head.starts_with(b"LASF") && head.get(24).is_some_and(|&major| major <= 2)
}

pub(super) fn open(mut source: Source) -> Result<Records> {
    let (warnings, only_coordinates) = (source.warnings.clone(), source.only_coordinates);
    let (header, conversion, stream);
    if header::is_compressed(&source.head) {
        let meter = source.len.map(|_| source.meter.clone());
        let mut file = BufReader::new(source.into_seekable()?);
        header = Header::read(&mut file, &warnings)?;
        conversion = Conversion::new(&header, only_coordinates);
        let (mut chunks, conversion) = (Chunks::new(file, &header, meter)?, conversion.clone());
        stream = stream_of(move |out| chunks.next(&conversion, out));
    } else {
        header = Header::read(&mut source.stream, &warnings)?;
        check_length(&header, &source)?;
        conversion = Conversion::new(&header, only_coordinates);
        let is_stream = source.len.is_none();
        let mut records = Fixed::new(source.stream, header.record_size, header.count);
        let (conversion, mut block) = (conversion.clone(), Vec::new());
        stream = stream_of(move |out| {
            let result = records.next(&mut block);
            conversion.append(&block, out)?;
            if is_stream && records.is_done() && !block.is_empty() {
                count_rest(&mut records.stream, u64::MAX)?;
            }
            result
        });
    }
    Ok(Records { fields: conversion.fields, order: ByteOrder::Little, count: header.count, stream })
}

fn check_length(header: &Header, source: &Source) -> Result<()> {
    let Some(len) = source.len else { return Ok(()) };
    let (count, room) =
        (header.count, len.saturating_sub(header.start) / header.record_size as u64);
    if room < count {
        return Err(Error::invalid(format!(
            "the file is truncated: its header promises {count} points, but it has room for {room}"
        )));
    }
    if room > count && !header.has_trailer {
        source.warnings.add(format!(
            "the header's {count} points were read, but the file has room for {room}; \
             `lasinfo -repair` counts them again"
        ));
    }
    Ok(())
}
