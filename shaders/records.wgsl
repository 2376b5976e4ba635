// Binding 1: a full record for each row, and then the launch's serial number.

@group(0) @binding(1) var<storage, read_write> records: array<Entry>;

fn load_record(index: u32) -> Entry {
    return records[index];
}

fn store_record(index: u32, entry: Entry) {
    records[index] = entry;
    if index == 0u {
        records[options.rows].link = options.serial;
    }
}
