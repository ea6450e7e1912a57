"""The functions and operators of other databases, in DuckDB's words.

A translation gives the value that the call has in its own database. Where it may not, ` -- ` leads to what the hint's
brackets say. tests/dialects/ checks that against real databases.
"""

from __future__ import annotations

# Ours, and the names of those that take the same arguments.
_RENAMED_FROM = {
    "coalesce": "nvl isnull",
    "if": "iif iff",
    "random": "rand",
    "uuid": "newid uuid_generate_v4 generate_uuid uuid_string",
    # Aggregates.
    "count": "count_big",
    "avg": "average",
    "stddev_samp": "stdev",
    "stddev_pop": "stdevp std",
    "var_samp": "var variance_samp",
    "var_pop": "varp variance_pop",
    "bool_or": "logical_or boolor_agg",
    "bool_and": "logical_and booland_agg every",
    "string_agg": "wm_concat",
    # Numbers and text.
    "trunc": "truncate",
    "trim": "btrim strip",
    "lower": "tolower to_lower",
    "upper": "toupper to_upper",
    "chr": "char",
    "repeat": "replicate",
    "strlen": "byte_length",
    "starts_with": "startswith",
    "ends_with": "endswith",
    "levenshtein -- it may differ outside ASCII": "editdistance edit_distance",
    "regexp_matches": "regexp_contains",
    "regexp_matches -- case matters, and a part may match": "regexp_like rlike",
    # Times.
    "current_localtimestamp": "getdate sysdate sysdatetime current_datetime",
    "current_localtime": "curtime",
    "today": "curdate",
    "make_date": "datefromparts date_from_parts",
    "to_timestamp": "from_unixtime timestamp_seconds",
    "epoch_ms": "timestamp_millis unix_millis",
    "make_timestamp": "timestamp_micros",
    "epoch": "to_unixtime",
    "last_day": "eomonth",
    "time_bucket": "date_bin",
    "isodow": "todayofweek day_of_week",
    **{part: f"to{part}" for part in ("year", "month", "hour")},
    # Lists.
    "list_value": "array array_construct",
    "len": "array_size cardinality",
    "unnest": "explode arrayjoin",
    "list_contains": "has",
    "list_extract": "element_at",
    "list_transform": "transform",
    "list_has_any -- it passes over NULL items": "arrays_overlap",
    "generate_series": "generate_array",
    "generate_series -- it counts down only with a negative step": "sequence",
    **{f"list_{total}": f"array_{total}" for total in ("min", "max", "sum", "avg")},
    # JSON.
    "json": "parse_json json_parse",
    "to_json": "to_json_string",
    "json_object": "json_build_object",
    "json_object -- it keeps keys whose value is NULL": "object_construct",
    "json_array": "json_build_array",
    "json_group_object": "json_object_agg json_objectagg",
    "json_extract -- it gives scalars too": "json_query",
    "json_extract_string": "get_json_object",
    "json_extract_string -- it gives objects and arrays too": "json_extract_scalar",
    "json_extract_string -- a missing key gives NULL": "jsonextractstring",
}
RENAMED = {name: ours for ours, names in _RENAMED_FROM.items() for name in names.split()}

_BOUNDARIES = " -- it counts boundaries crossed; date_sub counts whole units"
_IGNORES_CASE = " -- it ignores case but not accents"

# "names/number of arguments", and templates. The first that suits the arguments, and that the engine accepts, is
# offered. After an argument's number may stand:
#   {0:operand}       a method of `translations.Argument`, which checks the argument and writes it
#   {0:INTEGER}       the type that it must have, from `translations.TYPES`
#   {0:as DOUBLE}     a type to which it is cast, unless it has it
#   {0:pattern java}  the notations of `date_patterns` in which it may be a date pattern
#   {0:=month}        the word that it must be; nothing is written
_TEMPLATES = {
    # NULL and conditions.
    "nvl2/3": ["CASE WHEN {0:operand} IS NOT NULL THEN {1} ELSE {2} END"],
    "isnull/1": ["({0:operand} IS NULL)"],
    "ifnull/3": ["coalesce({0}, {1}, {2})"],
    "zeroifnull/1": ["coalesce({0}, 0)"],
    "nullifzero/1": ["nullif({0}, 0)"],
    "if/2": ["if({0}, {1}, NULL)"],
    # Numbers.
    "safe_divide try_divide/2": ["({0:operand} / nullif({1}, 0))"],
    "div0/2": ["if({1:operand} = 0, 0, {0:operand} / {1:operand})"],
    "ieee_divide/2": ["({0:operand} / {1:operand})"],
    "div/2": [
        "({0:INTEGER} // {1:positive})",
        "({0:INTEGER} // nullif({1:INTEGER}, 0))",
        "trunc({0:operand} / nullif({1}, 0))",
    ],
    "square/1": ["pow({0}, 2)"],
    "width_bucket/4": [
        "CASE WHEN {0:operand} < {1:operand} THEN 0 WHEN {0:operand} >= {2:operand} THEN {3:operand} + 1"
        " ELSE floor(({0:operand} - {1:operand}) * {3:operand} / ({2:operand} - {1:operand}))::INT + 1 END"
    ],
    # Aggregates.
    "total/1": ["coalesce(sum({0}), 0)"],
    "sumif sum_if/2": ["coalesce(sum({0}) FILTER ({1}), 0)"],
    **{f"{name}if/2": [name + "({0}) FILTER ({1}) -- NULL for no rows"] for name in ("avg", "min", "max")},
    "uniq uniqexact countdistinct count_distinct approx_distinct/1": ["count(DISTINCT {0})"],
    "collect_list grouparray/1": ["list({0}) FILTER ({0:operand} IS NOT NULL) -- NULL for no rows"],
    "collect_set/1": ["list(DISTINCT {0}) FILTER ({0:operand} IS NOT NULL) -- NULL for no rows"],
    "percentile percentile_cont/2": ["quantile_cont({0:DECIMAL}::DOUBLE, {1})", "quantile_cont({0}, {1})"],
    "percentile_disc percentile_approx approx_percentile/2": ["quantile_disc({0}, {1})"],
    "quantile_cont/2": ["quantile_cont({0}, {1:percentage})"],
    # Casts.
    "convert/2": [
        "CAST(trunc({1:FRACTION}) AS {0:integer_type})",
        "left(CAST({1:TIMESTAMP} AS VARCHAR), {0:length}) -- the year comes first",
        "CAST({1} AS {0:type})",
        "CAST({0} AS {1:type})",
    ],
    "convert/3": ["left(strftime({1}, {2:style}), {0:length})", "CAST(strptime({1}, {2:style}) AS {0:type})"],
    "try_convert/2": [
        "TRY_CAST(trunc({1:FRACTION}) AS {0:integer_type})",
        "TRY_CAST({1} AS {0:integer_type}) -- it rounds text with a fraction",
        "TRY_CAST({1} AS {0:type})",
    ],
    "int toint32 toint64/1": ["CAST(trunc({0:FRACTION}) AS BIGINT)", "CAST({0} AS BIGINT)"],
    "to_double tofloat64/1": ["CAST({0} AS DOUBLE)"],
    "try_to_double tofloat64ornull/1": ["TRY_CAST({0} AS DOUBLE)"],
    "to_number/1": ["CAST({0} AS DOUBLE) -- it keeps a fraction, and 15 digits"],
    "try_to_number/1": ["TRY_CAST({0} AS DOUBLE) -- it keeps a fraction, and 15 digits"],
    "to_decimal to_number/3": ["CAST({0} AS DECIMAL({1}, {2}))"],
    "str string to_string tostring to_char to_varchar/1": [
        "CAST({0:INTEGER} AS VARCHAR)",
        "CAST({0} AS VARCHAR) -- written in DuckDB's way",
    ],
    "to_date todate from_iso8601_date/1": ["CAST({0} AS DATE)"],
    "try_to_date/1": ["TRY_CAST({0} AS DATE)"],
    "time/1": ["CAST({0} AS TIME)"],
    "timestamp todatetime/1": ["CAST({0} AS TIMESTAMP)"],
    "from_iso8601_timestamp/1": ["CAST({0} AS TIMESTAMPTZ)"],
    "try_to_timestamp/1": ["TRY_CAST({0} AS TIMESTAMP)"],
    "isnumeric/1": ["(TRY_CAST({0} AS DOUBLE) IS NOT NULL)::INT -- a currency sign or a comma makes it 0"],
    "isdate/1": ["(TRY_CAST({0} AS TIMESTAMP) IS NOT NULL)::INT -- only for the order year, month, day"],
    # Text.
    "charindex locate/2": ["strpos({1}, {0:no_letters})", "strpos(lower({1}), lower({0}))" + _IGNORES_CASE],
    "contains_substr/2": ["contains(lower({0}), lower({1}))"],
    "find_in_set/2": ["coalesce(list_position(string_split({1}, ','), {0}), 0) -- case matters, and NULL gives 0"],
    "initcap/1": [
        r"list_aggregate([upper(w[1]) || lower(w[2:]) FOR w IN regexp_extract_all({0}, '[\pL\pN]*[^\pL\pN]*')],"
        " 'string_agg', '') -- any sign ends a word"
    ],
    "space/1": ["repeat(' ', {0})"],
    "lpad/2": ["lpad({0}, {1}, ' ')"],
    "rpad/2": ["rpad({0}, {1}, ' ')"],
    "mid/3": ["substr({0}, {1:positive}, {2})"],
    "splitbychar/2": ["string_split({1}, {0})"],
    "substring_index/3": [
        "{2:=1|-1}split_part({0}, {1}, {2})",
        "array_to_string(string_split({0}, {1})[:{2:positive}], {1})",
        "array_to_string(string_split({0}, {1})[{2:negative}:], {1})",
    ],
    "regexp_substr/2": ["regexp_extract_all({0}, {1})[1] -- case matters"],
    "regexp_count/2": ["len(regexp_extract_all({0}, {1}))"],
    "sha2/2": ["{1:=256}sha256({0})"],
    # Writing times and numbers.
    "to_char to_varchar/2": [
        "strftime({0}, {1:pattern oracle java strftime})",
        "strftime(CAST({0} AS TIMESTAMP), {1:pattern oracle java strftime})",
        "format({1:digits}, round({0:DECIMAL}, {1:places})::DOUBLE)",
        "format({1:digits}, {0:as DOUBLE})",
    ],
    "date_format/2": [
        "strftime({0}, {1:pattern mysql java mysql_clock})",
        "strftime(CAST({0} AS TIMESTAMP), {1:pattern mysql java mysql_clock})",
    ],
    "format/2": [
        "strftime({0}, {1:pattern net})",
        "format({1:digits}, {0:INTEGER}::DOUBLE)",
        "format({1:digits}, round({0:DECIMAL}, {1:places})::DOUBLE)",
        "format({1:digits}, {0:as DOUBLE}) -- a half may round the other way",
    ],
    "format_number/2": ["format({1:digits}, {0:as DOUBLE}) -- a half may round the other way"],
    "format_date format_timestamp format_datetime/2": ["strftime({1}, {0:pattern strftime})"],
    "formatdatetime/2": ["strftime({0}, {1:pattern clickhouse})"],
    "from_unixtime/2": ["strftime(to_timestamp({0}), {1:pattern mysql java})"],
    "datename/2": ["{0:=month}monthname({1})", "{0:=weekday|dw}dayname({1})"],
    "toyyyymm/1": ["(year({0}) * 100 + month({0}))"],
    # Reading times.
    "to_date/2": ["strptime({0}, {1:pattern oracle java strftime})::DATE"],
    "to_timestamp/2": ["strptime({0}, {1:pattern oracle java strftime})"],
    "str_to_date/2": ["strptime({0}, {1:pattern mysql_date})::DATE", "strptime({0}, {1:pattern mysql mysql_clock})"],
    "date_parse/2": ["strptime({0}, {1:pattern mysql mysql_clock})"],
    "parse_date/2": ["strptime({1}, {0:pattern strftime})::DATE"],
    "parse_timestamp parse_datetime/2": ["strptime({1}, {0:pattern strftime})"],
    "date/3": ["make_date({0:INTEGER}, {1}, {2})"],
    # Counts of time.
    "datetime/0": ["date_trunc('second', now() AT TIME ZONE 'UTC')"],
    "unix_timestamp unixepoch/0": ["floor(epoch(now()))::BIGINT"],
    "unixepoch unix_seconds/1": ["floor(epoch({0:operand}))::BIGINT"],
    "unix_timestamp/1": ["floor(epoch({0:operand}))::BIGINT -- whole seconds, negative before 1970"],
    "time_to_sec/1": ["floor(epoch({0:as TIME}))::INT"],
    "julianday/1": ["(julian({0:as TIMESTAMP}) - 0.5)"],
    # Arithmetic on times.
    "dateadd timestampadd date_add timeadd/3": [
        "({2:operand} + INTERVAL {1:count} {0:keyword})",
        "({0:operand} + INTERVAL {1:count} {2:keyword})",
    ],
    "date_sub subdate timestamp_sub datetime_sub/2": ["({0:operand} - {1:operand})"],
    "dateadd adddate timestamp_add datetime_add/2": ["({0:operand} + {1:operand})"],
    "add_months/2": ["({0:operand} + INTERVAL {1:count} MONTH) -- a month's last day need not stay the last"],
    "datediff date_diff/2": ["date_diff('day', {1}, {0})"],
    "datediff/3": ["date_diff({0:boundary}, {1}, {2})" + _BOUNDARIES],
    "date_diff datetime_diff/3": [
        "date_diff({2:boundary}, {1}, {0})",
        "date_diff({0:boundary}, {1}, {2})" + _BOUNDARIES,
    ],
    "timestampdiff/3": [
        "{0:=year}year(age({2:operand}, {1:operand}))",
        "{0:=month}(year(age({2:operand}, {1:operand})) * 12 + month(age({2:operand}, {1:operand})))",
        "{0:=quarter}(year(age({2:operand}, {1:operand})) * 4 + month(age({2:operand}, {1:operand})) // 3)",
        "date_sub({0:fixed_unit}, {1}, {2}) -- it counts whole units",
    ],
    "timestamp_diff/3": ["date_sub({2:fixed_unit}, {1}, {0})"],
    "date_trunc datetrunc timestamp_trunc datetime_trunc/2": ["date_trunc({1:unit}, {0})", "date_trunc({0:unit}, {1})"],
    "trunc/2": ["date_trunc({1:trunc_unit}, {0})"],
    "trunc/1": ["date_trunc('day', {0})"],
    **{f"tostartof{unit}/1": [f"date_trunc('{unit}', {{0}})"] for unit in ("year", "quarter", "month", "day", "hour")},
    "tomonday/1": ["date_trunc('week', {0})"],
    "datepart date_part extract/2": ["date_part({0:unit}, {1})", "{0:=weekday|dw}(dayofweek({1}) + 1) -- Sunday is 1"],
    "generate_series/2": ["generate_series({0:MOMENT}, {1:operand}, INTERVAL 1 DAY)"],
    "generate_date_array/2": ["generate_series({0:operand}, {1:operand}, INTERVAL 1 DAY)::DATE[]"],
    "generate_date_array/3": ["generate_series({0:operand}, {1:operand}, {2})::DATE[]"],
    # Time zones. AT TIME ZONE takes a TIMESTAMPTZ to the zone, but a TIMESTAMP from it.
    "utc_timestamp getutcdate sysutcdatetime/0": ["(now() AT TIME ZONE 'UTC')"],
    "convert_timezone/2": ["({1:as TIMESTAMPTZ} AT TIME ZONE {0:zone})"],
    "convert_timezone/3": ["({2:as TIMESTAMP} AT TIME ZONE {0:source_zone} AT TIME ZONE {1:zone})"],
    "convert_tz/3": [
        "{1:=utc|+00:00}({0:as TIMESTAMP} + INTERVAL {2:offset}) -- also before 1970",
        "({0:as TIMESTAMP} - INTERVAL {1:offset} + INTERVAL {2:offset}) -- also before 1970",
        "({0:as TIMESTAMP} AT TIME ZONE {1:source_zone} AT TIME ZONE {2:zone}) -- also before 1970",
    ],
    "from_utc_timestamp/2": [
        "({0:TIMESTAMPTZ} AT TIME ZONE {1:zone})",
        "({0:as TIMESTAMP} AT TIME ZONE 'UTC' AT TIME ZONE {1:zone})",
    ],
    "to_utc_timestamp/2": ["({0:as TIMESTAMP} AT TIME ZONE {1:source_zone} AT TIME ZONE 'UTC')"],
    # Lists.
    "size/1": ["len({0})", "cardinality({0})"],
    "array_upper/2": ["{1:=1}nullif(len({0}), 0)"],
    "sort_array/1": ["list_sort({0}, 'ASC', 'NULLS FIRST')"],
    "array_join/2": ["array_to_string({0}, {1}) -- NULL for no items"],
    "array_remove/2": ["list_filter({0}, lambda x: x IS DISTINCT FROM {1:operand})"],
    "array_union/2": ["list_distinct({0:operand} || {1:operand}) -- in any order, without NULL"],
    "array_except/2": [
        "list_distinct(list_filter({0}, lambda x: NOT list_contains({1}, x))) -- in any order, without NULL"
    ],
    "any_match exists/2": ["(len(list_filter({0}, {1})) > 0) -- it passes over NULL items"],
    "explode_outer/1": ["unnest(if(len({0}) > 0, {0}, [NULL]))"],
    # JSON.
    "json_agg json_arrayagg/1": ["to_json(list({0}))"],
    "json_unquote/1": ["({0:operand} ->> '$') -- JSON's null gives NULL"],
    "json_length json_size/1": ["(json_array_length({0}) + len(json_keys({0}))) -- a scalar gives 0"],
    "json_length json_size/2": ["(json_array_length({0}, {1}) + len(json_keys({0}, {1}))) -- a scalar gives 0"],
    "json_extract_array json_query_array/2": ["CAST(json_extract({0}, {1}) AS JSON[])"],
}
TEMPLATES = {
    (name, int(key.rpartition("/")[2])): templates
    for key, templates in _TEMPLATES.items()
    for name in key.rpartition("/")[0].split()
}

# The same for operators, which have two operands.
OPERATORS = {
    "regexp": ["regexp_matches({0}, {1:no_letters})", "regexp_matches({0}, {1}, 'i')" + _IGNORES_CASE],
    "rlike": ["regexp_matches({0}, {1}) -- case matters, and a part may match"],
    "~*": ["regexp_matches({0}, {1}, 'i')"],
    "!~*": ["NOT regexp_matches({0}, {1}, 'i')"],
    "contains": ["contains({0}, {1})"],
    "div": TEMPLATES["div", 2],
    "mod": ["{0} % {1:positive}", "{0} % nullif({1}, 0)"],
    "<=>": ["{0} IS NOT DISTINCT FROM {1}"],
    "?": ["json_exists({0}, {1})"],
    "#>": ["({0} -> {1:json_path})"],
    "#>>": ["({0} ->> {1:json_path})"],
}
