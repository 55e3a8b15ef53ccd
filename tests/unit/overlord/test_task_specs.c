#include "common/catalog/model/shard_spec.h"
#include "overlord/source/glob.h"
#include "overlord/source/hosts.h"
#include "overlord/tasks/kinds.h"
#include "tests/unit/support/loads.h"
#include "tests/unit/support/unit.h"

/* A valid spec, with `change` merged into it. */
static Status parse_with(const char *change, Arena *arena, TaskSpec *spec, Error *error) {
    json_t *document = quoted_json(
        arena,
        "{'type':'index', 'spec':{'dataSchema':{'dataSource':'t', 'timestampSpec':{}, 'dimensionsSpec':{"
        "'dimensions':['a']}}, 'ioConfig':{'inputSource':{'type':'inline', 'data':''}, "
        "'inputFormat':{'type':'json'}}}}");
    json_object_update_recursive(document, quoted_json(arena, "{%s}", change));
    return spec_parse(document, (Access){0}, arena, spec, error);
}

#define SCHEMA(keys) "'spec':{'dataSchema':{" keys "}}"
#define IO(keys) "'spec':{'ioConfig':{" keys "}}"
#define TUNING(keys) "'spec':{'tuningConfig':{" keys "}}"
#define DIMENSION(keys) SCHEMA("'dimensionsSpec':{'dimensions':[{'name':'a'," keys "}]}")

static void check_refusals(const char *const (*cases)[2], size_t count, Status wanted) {
    for (size_t i = 0; i < count; i++) {
        g_auto(Arena) arena = {0};
        TaskSpec spec;
        Error error = {0};
        Status status = parse_with(cases[i][0], &arena, &spec, &error);
        g_autofree char *text = error_describe(&error);
        if (status != wanted || !strstr(text, cases[i][1]))
            fail_msg("%s gave status %d: %s", cases[i][0], status, text);
    }
}

TEST(mistakes_are_named_with_the_likely_intent) {
    static const char *const cases[][2] = {
        {"'tuningConfig':{}", "belongs at spec.tuningConfig"},
        {SCHEMA("'granularitySpec':{'segmentGranularty':'day'}"), "\"segmentGranularity\"?"},
        {SCHEMA("'rollup':false"), "belongs at spec.dataSchema.granularitySpec.rollup"},
        {TUNING("'appendToExisting':true"), "belongs at spec.ioConfig.appendToExisting"},
        {IO("'inputFormat':{'columns':[]}"), "unknown key \"columns\" at spec.ioConfig.inputFormat"},
        {"'dataSource':'other'", "differs"},
        {"'id':'../x'", "id is not valid"},
        {SCHEMA("'dataSource':'a\\nb'"), "name is not valid"},
        {SCHEMA("'metricsSpec':[{'type':'count', 'name':'a'}]"),
         "already a column \"a\" at spec.dataSchema.metricsSpec[0]"},
        {SCHEMA("'metricsSpec':[{'type':'longSum', 'name':'n'}]"),
         "missing spec.dataSchema.metricsSpec[0].fieldName"},
        {SCHEMA("'dimensionsSpec':{'dimensions':['a', '__time']}"), "forceSegmentSortByTime"},
        {SCHEMA("'transformSpec':{'transforms':[{'type':'expression', 'name':'a', 'expression':'1 +'}]}"),
         "transforms[0].expression"},
        {DIMENSION("'type':'long', 'encoding':'prefix'"), "bitshuffle"},
        {IO("'dropExisting':true"), "needs granularitySpec.intervals"},
        {TUNING("'maxRowsPerSegment':0"), "a positive number"},
        {TUNING("'partitionsSpec':{'type':'range', 'partitionDimensions':['b']}"),
         "\"b\" is not a dimension"},
        {TUNING("'partitionsSpec':{'type':'dynamic', 'numShards':2}"), "numShards"},
    };
    check_refusals(cases, G_N_ELEMENTS(cases), STATUS_INVALID);
}

TEST(missing_features_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"'type':'index_kafka'", "index_kafka"},
        {IO("'inputSource':{'type':'azure'}"), "azure"},
        {IO("'inputFormat':{'type':'orc'}"), "orc"},
        {IO("'inputFormat':{'featureSpec':{'ALLOW_COMMENTS':true}}"), "featureSpec"},
        {IO("'inputFormat':{'flattenSpec':{'fields':[{'type':'path', 'name':'a', 'expr':'$..a'}]}}"), "$..a"},
        {SCHEMA("'metricsSpec':[{'type':'javascript'}]"), "javascript"},
        {TUNING("'indexSpec':{'metricCompression':'lzf'}"), "lzf"},
    };
    check_refusals(cases, G_N_ELEMENTS(cases), STATUS_UNSUPPORTED);
}

TEST(a_columns_own_options_come_before_the_index_spec) {
    g_auto(Arena) arena = {0};
    TaskSpec spec;
    Error error;
    assert_ok(parse_with(TUNING("'indexSpec':{'encoding':'bitshuffle', 'compression':'zlib', "
                                "'metricCompression':'uncompressed'}"),
                         &arena, &spec, &error));
    ColumnSpec column = {.kind = COLUMN_DIMENSION};
    ColumnOptions options = index_spec_options(&spec.tuning.index, &column, TYPE_LONG);
    assert_true(options.encoding == ENCODING_BITSHUFFLE && options.compression == COMPRESSION_ZLIB);
    column = (ColumnSpec){.kind = COLUMN_METRIC, .options.encoding = ENCODING_RLE};
    options = index_spec_options(&spec.tuning.index, &column, TYPE_LONG);
    assert_true(options.encoding == ENCODING_RLE && options.compression == COMPRESSION_NONE);
}

TEST(secrets_are_redacted_wherever_they_stand) {
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) shown = spec_redact(
        quoted_json(&arena, "{'a':[{'s3SecretKey':'hunter2', 'accessKeyId':{'password':'hunter2'}, "
                            "'fs.s3a.access.key':'hunter2'}],"
                            "'uris':['https://me:hunter2@host/kept?signature=hunter2', "
                            "'s3n://id:a/hunter2@bucket/x'], 'name':'password'}"));
    g_autofree char *text = json_dumps(shown, 0);
    assert_null(strstr(text, "hunter2"));
    assert_non_null(strstr(text, "@host/kept?"));
    assert_non_null(strstr(text, "\"name\": \"password\""));
}

TEST(urls_lose_their_logins_and_queries_and_no_more) {
    static const char *const cases[][2] = {
        {"hdfs://ann@a:1/x,hdfs://bob@b/y", "hdfs://<redacted>@a:1/x,hdfs://<redacted>@b/y"},
        {"hdfs://a:8020/x@y", "hdfs://a:8020/x@y"},
        {"s3://id:se\ncret@logs/a?", "s3://<redacted>@logs/a?"},
        {" HTTP://a/x?signature=1", " HTTP://a/x?<redacted>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) given = json_string(cases[i][0]);
        g_autoptr(json_t) shown = spec_redact(given);
        assert_string_equal(json_string_value(shown), cases[i][1]);
    }
}

/* These checks only look at the text: nothing is sent. */
TEST(hosts_are_checked_whole) {
    static const char *const urls[] = {
        "http://a.example/x", "https://B.example:8443",         "http://n1.cluster.example:1",
        "http://b.example",   "http://a.example.other.example", "http://a.example@other.example",
        "ftp://a.example"};
    Error error;
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autoptr(GUri) url = g_uri_parse(urls[i], G_URI_FLAGS_NONE, NULL);
        Access access = {.hosts = "a.example, b.example:8443,*.cluster.example"};
        assert_int_equal(host_check(access, url, &error), i < 3 ? STATUS_OK : STATUS_INVALID);
        assert_int_equal(host_check((Access){0}, url, &error), STATUS_INVALID);
    }
}

TEST(a_pattern_for_a_network_matches_no_name) {
    g_autoptr(GUri) address = g_uri_parse("http://192.0.2.5", G_URI_FLAGS_NONE, NULL);
    g_autoptr(GUri) name = g_uri_parse("http://192.0.2.5.example", G_URI_FLAGS_NONE, NULL);
    Error error;
    assert_ok(host_check((Access){.hosts = "192.0.2.*"}, address, &error));
    assert_fails(host_check((Access){.hosts = "192.0.2.*,192.*:80"}, name, &error), STATUS_INVALID,
                 "not a host");
    assert_ok(host_check((Access){.hosts = "*"}, name, &error));
}

TEST(no_pattern_allows_a_link_local_address) {
    static const char *const urls[] = {"http://169.254.7.7", "http://[fe80::7]:1",
                                       "https://[::ffff:169.254.7.7]"};
    Error error;
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autoptr(GUri) url = g_uri_parse(urls[i], G_URI_FLAGS_NONE, NULL);
        assert_fails(host_check((Access){.hosts = "169.254.*,*"}, url, &error), STATUS_INVALID, "link-local");
    }
}

TEST(globs_match_whole_paths) {
    static const char *const cases[][3] = {
        {"*.json", "a.json", "b/a.json"},
        {"**.json", "b/c/a.json", "a.json.gz"},
        {"a?{x,y+}", "aby+", "a/x"},
        {"[!a-c].(1)", "d.(1)", "b.(1)"},
    };
    g_auto(Arena) arena = {0};
    Error error;
    const GRegex *glob;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_ok(glob_compile(cases[i][0], &arena, &glob, &error));
        assert_true(glob_matches(glob, cases[i][1]));
        assert_false(glob_matches(glob, cases[i][2]));
    }
    assert_fails(glob_compile("{a", &arena, &glob, &error), STATUS_INVALID, "glob");
}

/* Stored shards were placed by these numbers. */
TEST(the_partition_function_never_changes) {
    g_auto(Buffer) scratch = {0};
    Value values[] = {value_string(text_of("a")), value_null(TYPE_STRING), value_long(-12)};
    assert_int_equal(shard_bucket(values, 1, 100000, &scratch), 25031);
    assert_int_equal(shard_bucket(values, 3, 100000, &scratch), 8661);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_with_the_likely_intent),
        cmocka_unit_test(missing_features_are_refused_by_name),
        cmocka_unit_test(a_columns_own_options_come_before_the_index_spec),
        cmocka_unit_test(secrets_are_redacted_wherever_they_stand),
        cmocka_unit_test(urls_lose_their_logins_and_queries_and_no_more),
        cmocka_unit_test(hosts_are_checked_whole),
        cmocka_unit_test(a_pattern_for_a_network_matches_no_name),
        cmocka_unit_test(no_pattern_allows_a_link_local_address),
        cmocka_unit_test(globs_match_whole_paths),
        cmocka_unit_test(the_partition_function_never_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
