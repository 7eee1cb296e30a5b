"""The functions that users' SQL may call, by DuckDB's names.

Left out are those that read files, settings or DuckDB's catalogue, that wait, and that build a list or a text
of any given length.
"""

_AGGREGATES = """
    any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_min array_agg avg bit_and
    bit_or bit_xor bool_and bool_or corr count count_if count_star covar_pop covar_samp entropy first geomean
    group_concat grouping histogram kurtosis last list listagg mad max max_by mean median min min_by mode
    percentile_cont percentile_disc product quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count
    regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy skewness stddev stddev_pop stddev_samp
    string_agg sum var_pop var_samp variance weighted_avg
"""
_WINDOWS = """
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank rank_dense row_number
"""
_LOGIC = "coalesce error greatest if ifnull least nullif typeof"
_NUMBERS = """
    abs acos acosh asin asinh atan atan2 atanh bit_count cbrt ceil ceiling cos cosh cot degrees even exp factorial
    floor gamma gcd isfinite isinf isnan lcm lgamma ln log log10 log2 mod pi pow power radians random round
    round_even sign sin sinh sqrt tan tanh trunc xor
"""
_TEXT = """
    ascii bit_length char_length character_length chr concat concat_ws contains damerau_levenshtein decode encode
    ends_with from_base64 from_hex hamming hash hex ilike_escape instr jaccard jaro_similarity
    jaro_winkler_similarity lcase left len length levenshtein like_escape lower lpad ltrim md5 nfc_normalize
    not_ilike_escape not_like_escape octet_length ord position prefix regexp_escape regexp_extract
    regexp_extract_all regexp_full_match regexp_matches regexp_replace regexp_split_to_array repeat replace
    reverse right rpad rtrim sha1 sha256 split split_part starts_with str_split str_split_regex string_split
    string_split_regex string_to_array strip_accents strlen strpos substr substring suffix to_base64 to_hex
    translate trim ucase unhex unicode upper url_decode url_encode uuid gen_random_uuid
"""
_TIME = """
    age century current_date current_localtime current_localtimestamp date date_add date_diff date_part date_sub
    date_trunc datediff datepart datesub datetrunc day dayname dayofmonth dayofweek dayofyear days_in_month decade
    epoch epoch_ms epoch_us get_current_time get_current_timestamp hour isodow isoyear julian last_day make_date
    make_time make_timestamp make_timestamptz microsecond millisecond minute month monthname now quarter second
    strftime strptime time_bucket timezone to_centuries to_days to_decades to_hours to_microseconds
    to_milliseconds to_minutes to_months to_quarters to_seconds to_timestamp to_weeks to_years today
    transaction_timestamp try_strptime week weekday weekofyear year yearweek
"""
_NESTED = """
    array_append array_cat array_concat array_contains array_distinct array_extract array_has_all array_has_any
    array_length array_position array_prepend array_slice array_sort array_to_string cardinality flatten json
    json_array json_array_length json_contains json_exists json_extract json_extract_string json_group_array
    json_group_object json_keys json_object json_type json_valid json_value list_append list_avg list_concat
    list_bool_and list_bool_or list_contains list_count list_distinct list_extract list_filter list_has_all
    list_has_any list_intersect list_max list_min list_position list_prepend list_reverse list_reverse_sort
    list_slice list_sort list_sum list_transform list_unique
    list_value map_keys map_values row struct_extract struct_pack to_json unnest
"""

FUNCTIONS = frozenset(" ".join((_AGGREGATES, _WINDOWS, _LOGIC, _NUMBERS, _TEXT, _TIME, _NESTED)).split())

TABLE_FUNCTIONS = frozenset({"generate_series", "range", "unnest"})
"""These read nothing, and in a FROM clause they stream."""
