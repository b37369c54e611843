//! Numbers as people read them.

/// `1,234,567`.
pub fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

/// `1 record`, `2 records`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// To four decimal places.
pub fn rounded(number: f64) -> String {
    if number.abs() < 1e12 { format!("{number:.4}") } else { format!("{number:.4e}") }
}

/// `12.5%`.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// `512 B`, `1.50 MB`.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog(1000).unwrap_or(0) {
        0 => format!("{bytes} B"),
        power => {
            let prefix = ['k', 'M', 'G', 'T', 'P', 'E'][power as usize - 1];
            format!("{:.2} {prefix}B", bytes as f64 / 1000u64.pow(power) as f64)
        }
    }
}
