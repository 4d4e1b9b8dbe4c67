/* The families, in the order of the reference. Each is a folder here, and each of its tables is at
 * the end of the file that it is named after. */
#include "stdlib/registry.h"

extern const lr_directive lr_column_choice_directives[], lr_column_naming_directives[],
    lr_column_value_directives[], lr_column_splitting_directives[], lr_record_directives[],
    lr_row_filter_directives[], lr_row_splitting_directives[], lr_error_routing_directives[],
    lr_variable_directives[], lr_parse_json_directives[], lr_json_path_directives[],
    lr_json_writer_directives[], lr_parse_csv_directives[], lr_fixed_length_directives[],
    lr_xml_directives[], lr_log_directives[], lr_hl7_directives[], lr_excel_directives[],
    lr_csv_writer_directives[], lr_avro_directives[], lr_protobuf_directives[],
    lr_lookup_directives[], lr_invoke_http_directives[], lr_unsupported_directives[],
    lr_letter_directives[], lr_pattern_directives[], lr_cutting_directives[],
    lr_address_directives[], lr_encoding_directives[], lr_hashing_directives[],
    lr_masking_directives[], lr_stemming_directives[], lr_similarity_directives[],
    lr_date_pattern_directives[], lr_timestamp_directives[], lr_set_type_directives[],
    lr_parse_number_directives[], lr_quantize_directives[], lr_currency_directives[],
    lr_group_by_directives[], lr_deduplicate_directives[], lr_window_directives[],
    lr_join_directives[];

extern const lr_function lr_json_functions[], lr_json_methods[], lr_string_method_functions[],
    lr_string_pattern_functions[], lr_string_building_functions[], lr_string_test_functions[],
    lr_string_cleaning_functions[], lr_string_part_functions[], lr_string_search_functions[],
    lr_string_comparing_functions[], lr_string_replacing_functions[],
    lr_string_splitting_functions[], lr_datetime_part_functions[], lr_datetime_offset_functions[],
    lr_date_functions[], lr_temporal_methods[], lr_number_conversion_functions[],
    lr_format_functions[], lr_math_functions[], lr_arithmetic_functions[], lr_decimal_functions[],
    lr_bit_functions[], lr_bytes_functions[], lr_value_check_functions[],
    lr_address_check_functions[], lr_check_digit_functions[], lr_literal_escape_functions[],
    lr_entity_functions[], lr_fence_functions[], lr_null_functions[], lr_array_functions[],
    lr_value_methods[], lr_collection_methods[], lr_row_methods[];

#define DIRECTIVES(...) ((const lr_directive *const[]){ __VA_ARGS__, NULL })
#define FUNCTIONS(...) ((const lr_function *const[]){ __VA_ARGS__, NULL })

static const lr_family families[] = {
    { "Columns", .directives = DIRECTIVES(lr_column_choice_directives, lr_column_naming_directives,
                                          lr_column_value_directives,
                                          lr_column_splitting_directives, lr_record_directives) },
    { "Rows, filters and variables",
      .directives = DIRECTIVES(lr_row_filter_directives, lr_row_splitting_directives,
                               lr_error_routing_directives, lr_variable_directives) },
    { "Groups and windows",
      .directives =
          DIRECTIVES(lr_group_by_directives, lr_deduplicate_directives, lr_window_directives) },
    { "JSON", .directives = DIRECTIVES(lr_parse_json_directives) },
    { "JSON paths and functions",
      .directives = DIRECTIVES(lr_json_path_directives, lr_json_writer_directives),
      .functions = FUNCTIONS(lr_json_functions, lr_json_methods) },
    { "CSV", .directives = DIRECTIVES(lr_parse_csv_directives) },
    { "XML, logs, Excel and other formats",
      .directives = DIRECTIVES(lr_fixed_length_directives, lr_xml_directives, lr_log_directives,
                               lr_hl7_directives, lr_excel_directives, lr_csv_writer_directives) },
    { "Avro and Protocol Buffers",
      .directives = DIRECTIVES(lr_avro_directives, lr_protobuf_directives) },
    { "Lookups", .directives = DIRECTIVES(lr_join_directives, lr_lookup_directives,
                                          lr_invoke_http_directives, lr_unsupported_directives) },
    { "Text", .directives = DIRECTIVES(
                  lr_letter_directives, lr_pattern_directives, lr_cutting_directives,
                  lr_address_directives, lr_encoding_directives, lr_hashing_directives,
                  lr_masking_directives, lr_stemming_directives, lr_similarity_directives) },
    { "String functions",
      .functions = FUNCTIONS(lr_string_method_functions, lr_string_pattern_functions,
                             lr_string_building_functions, lr_string_test_functions,
                             lr_string_cleaning_functions, lr_string_part_functions,
                             lr_string_search_functions, lr_string_comparing_functions,
                             lr_string_replacing_functions, lr_string_splitting_functions) },
    { "Dates and times",
      .directives = DIRECTIVES(lr_date_pattern_directives, lr_timestamp_directives),
      .functions = FUNCTIONS(lr_datetime_part_functions, lr_datetime_offset_functions,
                             lr_date_functions, lr_temporal_methods) },
    { "Numbers and types",
      .directives = DIRECTIVES(lr_set_type_directives, lr_parse_number_directives,
                               lr_quantize_directives, lr_currency_directives),
      .functions = FUNCTIONS(lr_number_conversion_functions, lr_format_functions, lr_math_functions,
                             lr_arithmetic_functions, lr_decimal_functions, lr_bit_functions,
                             lr_bytes_functions) },
    { "Data quality and escaping",
      .functions =
          FUNCTIONS(lr_value_check_functions, lr_address_check_functions, lr_check_digit_functions,
                    lr_literal_escape_functions, lr_entity_functions, lr_fence_functions) },
    { "Values and collections",
      .functions = FUNCTIONS(lr_null_functions, lr_array_functions, lr_value_methods,
                             lr_collection_methods, lr_row_methods) },
    { NULL },
};

const lr_registry lr_stdlib = { families };
