// What the recorder makes of sysfs trees, numa_maps and samples in the kernel's documented formats.
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "made_sysfs.h"
#include "record/numa/encodings.h"
#include "record/numa/pinned.h"
#include "record/numa/samples.h"
#include "record/perf/ring.h"

#define MIB (1 << 20)

static void put_pmu(const char *folder, const char *type) {
    put_in_sysfs(folder, "type", type);
    put_in_sysfs(folder, "format/event", "config:0-7");
    put_in_sysfs(folder, "format/umask", "config:8-15");
}

static void put_traffic_alias(const char *folder, const char *alias, const char *terms) {
    const char *const files[][2] = {{"", terms}, {".scale", "6.103515625e-5"}, {".unit", "MiB"}};
    for (size_t i = 0; i < GP_COUNT_OF(files); i++) {
        char *name = gp_format("events/%s%s", alias, files[i][0]);
        put_in_sysfs(folder, name, files[i][1]);
        free(name);
    }
}

// "NAME TYPE:CONFIG[:CONFIG1][ precise][ xBYTES]; " for each event. Frees the probes.
static void assert_probes(gp_probes probes, const char *expected) {
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < probes.count; i++) {
        const struct gp_probe *probe = &probes.items[i];
        for (size_t k = 0; k < probe->events.count; k++) {
            const struct perf_event_attr *attr = &probe->events.items[k].attr;
            fprintf(out, "%s %u:%llx", probe->name, attr->type, attr->config);
            if (attr->config1) {
                fprintf(out, ":%llu", attr->config1);
            }
            if (probe->bytes_per_count) {
                fprintf(out, " x%.3g", probe->bytes_per_count);
            }
            fputs(attr->precise_ip ? " precise; " : "; ", out);
        }
    }
    fclose(out);
    gp_probes_free(&probes);
    assert_string_equal(text, expected);
}

static void accesses_are_encoded_for_each_cpu(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"ven0000fam0006mod008F", "local 4:1d3; remote 4:2d3; cycles 4:3c; instructions 4:c0; "},
        {"ven0000fam0006mod004F", "local 4:1d3; remote 4:4d3; cycles 4:3c; instructions 4:c0; "},
        {"ven0002fam0019mod0011", "local 4:843; remote 4:4043; cycles 4:3c; instructions 4:c0; "},
        {"ven0002fam0017mod0001", ""},
        {"ven0000fam0006mod0097", ""},
    };
    put_pmu(PMUS "cpu", "4");
    put_in_sysfs(PMUS "cpu", "events/cpu-cycles", "event=0x3c");
    put_in_sysfs(PMUS "cpu", "events/instructions", "event=0xc0");
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        char *alias = gp_format("cpu:type:x86,%s:feature:,0000,0001", cases[i][0]);
        put_in_sysfs("devices/system/cpu", "modalias", alias);
        assert_probes(gp_access_probes(), cases[i][1]);
        free(alias);
    }
}

static void loads_are_sampled_as_each_cpu_needs(void **state) {
    (void)state;
    put_pmu(PMUS "cpu", "4");
    assert_probes(gp_latency_probes(), "");
    put_in_sysfs(PMUS "ibs_op", "type", "11");
    put_in_sysfs(PMUS "ibs_op", "format/cnt_ctl", "config:19");
    assert_probes(gp_latency_probes(), "load 11:80000; ");
    put_in_sysfs(PMUS "cpu", "format/ldlat", "config1:0-15");
    put_in_sysfs(PMUS "cpu", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    assert_probes(gp_latency_probes(), "load 4:1cd:30 precise; ");
    put_in_sysfs(PMUS "cpu", "events/mem-loads-aux", "event=0x03,umask=0x82");
    assert_probes(gp_latency_probes(), "load 4:8203; load 4:1cd:30 precise; ");
}

static void the_same_traffic_is_not_counted_twice(void **state) {
    (void)state;
    put_pmu(PMUS "uncore_imc_free_running_0", "20");
    put_traffic_alias(PMUS "uncore_imc_free_running_0", "read", "event=0xff,umask=0x20");
    put_traffic_alias(PMUS "uncore_imc_free_running_0", "write", "event=0xff,umask=0x21");
    assert_probes(gp_bandwidth_probes(), "read 20:20ff x64; written 20:21ff x64; ");
    put_pmu(PMUS "uncore_imc_0", "21");
    put_traffic_alias(PMUS "uncore_imc_0", "cas_count_read_sch0", "event=0x05,umask=0xcf");
    put_traffic_alias(PMUS "uncore_imc_0", "cas_count_read_sch1", "event=0x06,umask=0xcf");
    put_traffic_alias(PMUS "uncore_imc_0", "cas_count_write_sch0", "event=0x05,umask=0xf0");
    put_traffic_alias(PMUS "uncore_imc_0", "cas_count_write_sch1", "event=0x06,umask=0xf0");
    assert_probes(gp_bandwidth_probes(), "read 21:cf05 x64; read 21:cf06 x64; "
                                         "written 21:f005 x64; written 21:f006 x64; ");
}

static void controllers_count_all_together_or_not_at_all(void **state) {
    (void)state;
    put_pmu(PMUS "amd_umc_0", "30");
    put_in_sysfs(PMUS "amd_umc_0", "format/rdwrmask", "config:8-9");
    assert_probes(gp_bandwidth_probes(), "read 30:10a x64; written 30:20a x64; ");
    put_pmu(PMUS "amd_umc_1", "31");
    assert_probes(gp_bandwidth_probes(), "");
}

static void links_count_data_flits(void **state) {
    (void)state;
    put_pmu(PMUS "uncore_upi_0", "40");
    put_pmu(PMUS "uncore_upi_1", "41");
    assert_probes(gp_link_probes(), "link 40:f02 x7.11; link 41:f02 x7.11; ");
}

static void a_socket_of_several_nodes_is_none_of_them(void **state) {
    (void)state;
    put_in_sysfs("devices/system/node", "online", "0-3");
    put_in_sysfs("devices/system/node", "node0/cpulist", "0,3");
    put_in_sysfs("devices/system/node", "node1/cpulist", "1");
    put_in_sysfs("devices/system/node", "node2/cpulist", "2");
    put_in_sysfs("devices/system/node", "node3/cpulist", "");
    put_in_sysfs("devices/system/cpu", "cpu0/topology/physical_package_id", "0");
    put_in_sysfs("devices/system/cpu", "cpu3/topology/physical_package_id", "0");
    put_in_sysfs("devices/system/cpu", "cpu1/topology/physical_package_id", "0");
    put_in_sysfs("devices/system/cpu", "cpu2/topology/physical_package_id", "1");
    struct gp_topology topology = gp_topology_read();
    assert_int_equal(topology.nodes.count, 4);
    assert_int_equal(gp_node_of_cpu(&topology, 3), 0);
    assert_int_equal(gp_node_of_socket(&topology, 0), GP_NULL);
    assert_int_equal(gp_node_of_socket(&topology, 1), 2);
    gp_topology_free(&topology);
}

#define NUMA_MAPS                                                                              \
    "00400000 default file=/opt/a\\040huge\\040N7=1 mapped=2 N0=2 kernelpagesize_kB=4\n"       \
    "00600000 prefer (many):0-1 heap anon=3 dirty=3 N0=1 N1=2 kernelpagesize_kB=4\n"           \
    "7f0000000000 bind:1 file=/anon_hugepage\\040(deleted) huge N1=2 kernelpagesize_kB=2048\n" \
    "7f1000000000 default file=/dev/zero\\040(deleted) dirty=8 N1=8 kernelpagesize_kB=4\n"     \
    "7f2000000000 default\n"

static void numa_maps_gives_bytes_by_node_sort_and_policy(void **state) {
    (void)state;
    char maps[] = NUMA_MAPS;
    gp_residences all = gp_parse_numa_maps(maps);
    char text[512] = "";
    for (size_t i = 0; i < all.count; i++) {
        const struct gp_residence *part = &all.items[i];
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s %s %d %d; ", part->sort,
                 part->policy, part->node == GP_NULL ? -1 : (int)part->node, (int)part->bytes);
    }
    assert_string_equal(text, "file default 0 8192; heap prefer (many):0-1 0 4096; "
                              "heap prefer (many):0-1 1 8192; huge bind:1 1 4194304; "
                              "shared default 1 32768; anonymous default -1 0; ");
    free(all.items);
}

static void a_mapping_places_a_buffer_only_if_it_leaves_no_doubt(void **state) {
    (void)state;
    static const struct {
        int64_t address, size, node, bytes;
    } cases[] = {
        {0x7f1000001000, 4096, 1, 4096},       {0x600000, 12288, 1, 8192},
        {0x601000, 4096, GP_NULL, 4096},       {0x7f1000000000, MIB, GP_NULL, MIB},
        {0x7f2000000000, 4096, GP_NULL, 4096}, {0x1000, 4096, GP_NULL, 4096},
    };
    char maps[] = NUMA_MAPS;
    gp_residences all = gp_parse_numa_maps(maps);
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        struct gp_map shares = {0};
        gp_place_by_mapping(&all, cases[i].address, cases[i].size, &shares);
        assert_int_equal(gp_map_get(&shares, cases[i].node, 0), cases[i].bytes);
        gp_map_free(&shares);
    }
    free(all.items);
}

#define LOAD PERF_MEM_S(OP, LOAD)
#define HIT (LOAD | PERF_MEM_S(LVL, HIT))
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)

static void a_data_source_says_what_served_a_load(void **state) {
    (void)state;
    static const struct {
        uint64_t source;
        const char *server;
    } cases[] = {
        {HIT | PERF_MEM_S(LVL, L3), "cache"},
        {HIT | PERF_MEM_S(LVL, LOC_RAM), "local memory"},
        {HIT | PERF_MEM_S(LVL, REM_RAM1), "remote memory"},
        {HIT | PERF_MEM_S(LVLNUM, RAM) | REMOTE, "remote memory"},
        {HIT | PERF_MEM_S(LVLNUM, ANY_CACHE) | REMOTE, "remote cache"},
        {HIT | PERF_MEM_S(LVLNUM, L3) | REMOTE | UINT64_C(1) << 43, "cache"},
        {HIT | PERF_MEM_S(LVL, IO), "other"},
        {LOAD | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3), "unknown"},
        {0x1e05080021, "unknown"},
    };
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        const char *server = gp_load_server(cases[i].source);
        assert_string_equal(server ? server : "unknown", cases[i].server);
    }
}

struct bench {
    int fd;
    struct gp_journal journal;
    struct gp_regions regions;
    GP_ARRAY(struct gp_numa_sample_row) rows;
};

static struct bench make_bench(void) {
    struct bench bench = {.fd = memory_file_of("", 0)};
    bench.journal.writer = writer_on_file(bench.fd, 0);
    return bench;
}

static void take_load(void *context, const struct perf_event_header *bytes) {
    struct bench *bench = context;
    struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
                                                  PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC};
    struct gp_perf_record record;
    assert_true(gp_perf_decode(&attr, bytes, &record));
    struct gp_numa_sample_row row = GP_ROW(numa_sample, .count = 1);
    if (gp_read_load(&bench->journal, &bench->regions, &(struct gp_sample){.record = &record},
                     &row)) {
        GP_PUSH(bench->rows, row);
    }
}

static void a_ring_of_loads_gives_their_latency_and_region(void **state) {
    (void)state;
    struct bench bench = make_bench();
    // After a page with other rights, so that it is a mapping of its own.
    char *guard = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *data = guard + getpagesize();
    mprotect(guard, getpagesize(), PROT_NONE);
    data[64] = 1;
    uint64_t header = PERF_RECORD_SAMPLE | UINT64_C(40) << 48;
    uint64_t ids = (uint64_t)getpid() << 32 | getpid();
    uint64_t samples[][5] = {
        {header, ids, (uintptr_t)data + 64, 412, HIT | PERF_MEM_S(LVLNUM, RAM) | REMOTE},
        {header, ids, (uintptr_t)data, 90, PERF_MEM_S(OP, STORE)},
        {header, ids, (uintptr_t)data, 0, HIT | PERF_MEM_S(LVL, L1)},
        {header, ids, 0x1000, 55, HIT | PERF_MEM_S(LVL, L3)},
    };
    uint64_t words[32];
    size_t first = 30; // So that the first sample wraps round.
    for (size_t i = 0; i < sizeof samples / 8; i++) {
        words[(first + i) % GP_COUNT_OF(words)] = samples[i / 5][i % 5];
    }
    struct perf_event_mmap_page control = {.data_tail = first * 8,
                                           .data_head = first * 8 + sizeof samples};
    gp_perf_ring_read(&(struct gp_perf_ring){&control, (unsigned char *)words, sizeof words},
                      take_load, &bench);

    char *region = gp_format("anonymous at %p", (void *)data);
    assert_int_equal(bench.rows.count, 2);
    assert_int_equal(bench.rows.items[0].latency, 412);
    assert_int_equal(bench.rows.items[0].source,
                     gp_writer_text(bench.journal.writer, "remote memory"));
    assert_int_equal(bench.rows.items[0].region, gp_writer_text(bench.journal.writer, region));
    assert_int_equal(bench.rows.items[1].region, GP_NULL);
    assert_int_equal(bench.rows.items[1].home, GP_NULL);
    free(region);
    free(bench.rows.items);
    gp_regions_free(&bench.regions);
    gp_writer_free(bench.journal.writer);
    close(bench.fd);
}

static void a_fault_on_a_page_that_is_there_is_no_first_touch(void **state) {
    (void)state;
    struct gp_numa_sample_row row;
    struct gp_perf_record fault = {.pid = getpid(), .address = 0x1000};
    assert_true(gp_read_touch(NULL, NULL, &(struct gp_sample){.record = &fault}, &row));
    fault.page_size = 4096;
    assert_false(gp_read_touch(NULL, NULL, &(struct gp_sample){.record = &fault}, &row));
}

static void a_buffer_that_was_freed_before_it_was_placed_has_no_node(void **state) {
    (void)state;
    static char reused[8192];
    memset(reused, 1, sizeof reused);
    struct bench bench = make_bench();
    struct gp_writer *writer = bench.journal.writer;
    int64_t process = gp_define(writer, &GP_ROW(process, .pid = getpid()));
    gp_map_set(&bench.journal.roster.processes, getpid(), process);
    struct gp_pinned pinned = {.journal = &bench.journal};
    struct gp_allocation_row row =
        GP_ROW(allocation, .start = 1, .address = (intptr_t)reused, .bytes = sizeof reused,
               .memory = gp_writer_text(writer, "Pinned"));
    row.name = gp_writer_text(writer, GP_ALLOCATE);
    gp_pinned_note(&pinned, process, &row);
    assert_non_null(gp_pinned_find(&pinned, process, row.address + 100));
    row.name = gp_writer_text(writer, GP_FREE);
    gp_pinned_note(&pinned, process, &row);
    assert_null(gp_pinned_find(&pinned, process, row.address + 100));
    gp_pinned_finish(&pinned);
    finish_and_free_writer(writer);

    struct gp_trace *trace = trace_of_files(&bench.fd, 1);
    struct gp_buffer rows = rows_of_kind(trace, GP_NUMA_BUFFER);
    assert_int_equal(rows.size, sizeof(struct gp_numa_buffer_row));
    assert_int_equal(((struct gp_numa_buffer_row *)rows.bytes)->node, GP_NULL);
    free(rows.bytes);
    gp_trace_close(trace);
    gp_roster_free(&bench.journal.roster);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SYSFS_TEST(accesses_are_encoded_for_each_cpu),
        SYSFS_TEST(loads_are_sampled_as_each_cpu_needs),
        SYSFS_TEST(the_same_traffic_is_not_counted_twice),
        SYSFS_TEST(controllers_count_all_together_or_not_at_all),
        SYSFS_TEST(links_count_data_flits),
        SYSFS_TEST(a_socket_of_several_nodes_is_none_of_them),
        cmocka_unit_test(numa_maps_gives_bytes_by_node_sort_and_policy),
        cmocka_unit_test(a_mapping_places_a_buffer_only_if_it_leaves_no_doubt),
        cmocka_unit_test(a_data_source_says_what_served_a_load),
        cmocka_unit_test(a_ring_of_loads_gives_their_latency_and_region),
        cmocka_unit_test(a_fault_on_a_page_that_is_there_is_no_first_touch),
        cmocka_unit_test(a_buffer_that_was_freed_before_it_was_placed_has_no_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
