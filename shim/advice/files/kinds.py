"""The kinds of note on files, by the names that the `checks` setting and the log use. Imports nothing."""

KINDS = {
    "changed-values": "A type that does not hold a value: rounded, or without its zeros, its time or its offset",
    "skipped-rows": "Records, or the header, skipped as if they were a title",
    "commented-rows": "Records, or the ends of values, dropped as comments",
    "quotes": "Records inside a stray quote, or quotes kept in values",
    "ignored-errors": "Records that `ignore_errors` drops or empties",
    "one-column": "A table read as one column",
    "ragged-lines": "A line with more or fewer fields than the header",
    "header": "A title or a record taken for the header, a header taken for a record, or a row of units",
    "extra-rows": "A total, a repeated header or an empty row, counted as a record",
    "date-order": "Day, month and year in an order that the file contradicts or leaves open",
    "doubtful-type": "Versions read as dates or numbers, `F` as false, `1.234` as a fraction",
    "read-as-text": "Numbers or dates read as text",
    "dropped-columns": "A column or key that only a later file or record has",
    "file-pattern": "A file's name taken for a pattern",
    "encoding": "Text read in the wrong encoding, or after a byte order mark",
}
