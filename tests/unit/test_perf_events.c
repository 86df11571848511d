// perf's spellings of events, against sysfs trees in the kernel's documented format.
#include <errno.h>

#include "made_sysfs.h"
#include "record/perf/open.h"

// "NAME=TYPE:CONFIG" for each event, with what else is set; or the error.
static void assert_parsed(const char *list, const char *expected) {
    char text[2048] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    gp_perf_events events = {0};
    struct gp_error error;
    bool is_parsed = gp_perf_parse(list, &events, &error);
    for (size_t i = 0; is_parsed && i < events.count; i++) {
        const struct gp_perf_event *event = &events.items[i];
        const struct perf_event_attr *attr = &event->attr;
        fprintf(out, "%s%s=%u:%llx",
                !i                 ? ""
                : event->is_member ? " + "
                                   : "; ",
                event->name, attr->type, attr->config);
        if (attr->config1) {
            fprintf(out, ":%llx", attr->config1);
        }
        fprintf(out, "%s%s%.*s", attr->exclude_kernel ? " user" : "",
                attr->exclude_user ? " kernel" : "", (int)attr->precise_ip, "!!!");
        if (event->scale != 1) {
            fprintf(out, " x%g %s", event->scale, event->unit);
        }
    }
    fputs(is_parsed ? "" : error.message, out);
    fclose(out);
    free(events.items);
    text[is_parsed ? strlen(text) : strlen(expected)] = '\0';
    assert_string_equal(text, expected);
}

static void put_intel_core(const char *folder, const char *type) {
    put_in_sysfs(folder, "type", type);
    put_in_sysfs(folder, "format/event", "config:0-7");
    put_in_sysfs(folder, "format/umask", "config:8-15");
    put_in_sysfs(folder, "format/inv", "config:23");
    put_in_sysfs(folder, "format/ldlat", "config1:0-15");
    put_in_sysfs(folder, "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
}

static void generic_names_have_the_kernels_numbers(void **state) {
    (void)state;
    assert_parsed("instructions,cycles,cache-misses,branches",
                  "instructions=0:1; cycles=0:0; cache-misses=0:3; branches=0:4");
    assert_parsed("page-faults,task-clock,r1010", "page-faults=1:2; task-clock=1:1; r1010=4:1010");
    assert_parsed("LLC-load-misses,dTLB-stores", "LLC-load-misses=3:10002; dTLB-stores=3:103");
}

static void a_group_shares_its_modifiers(void **state) {
    (void)state;
    assert_parsed("{cycles,instructions}:u,branches:kpp",
                  "cycles=0:0 user + instructions=0:1 user; branches:kpp=0:4 kernel!!");
}

static void a_generic_event_takes_a_name_and_any_precision(void **state) {
    (void)state;
    assert_parsed("cycles/name=mine,period=9/u,branches:P", "mine=0:0 user; branches:P=0:4");
    assert_parsed("cycles/umask=1/", "cycles takes no terms but name and period");
}

static void a_name_that_recurs_gets_a_number(void **state) {
    (void)state;
    assert_parsed("{cycles,branches},cycles,cycles",
                  "cycles=0:0 + branches=0:4; cycles#2=0:0; cycles#3=0:0");
}

static void terms_go_where_the_format_puts_them(void **state) {
    (void)state;
    put_intel_core(PMUS "cpu", "4");
    assert_parsed("{cpu/event=0x3c,umask=1,inv/u,cpu/config=7,name=seven/}",
                  "cpu/event=0x3c,umask=1,inv/u=4:80013c user + seven=4:7");
    assert_parsed("cpu/mem-loads,ldlat=30/,mem-loads",
                  "cpu/mem-loads,ldlat=30/=4:1cd:1e; mem-loads=4:1cd:3");
}

static void a_term_may_be_split_as_on_amd(void **state) {
    (void)state;
    put_in_sysfs(PMUS "cpu", "type", "4");
    put_in_sysfs(PMUS "cpu", "format/event", "config:0-7,32-35");
    assert_parsed("cpu/event=0x28f/", "cpu/event=0x28f/=4:20000008f");
}

static void two_kinds_of_core_each_get_the_group(void **state) {
    (void)state;
    put_intel_core(PMUS "cpu_core", "4");
    put_intel_core(PMUS "cpu_atom", "10");
    assert_parsed("{cycles,r10},faults", "cpu_core/cycles/=0:400000000 + cpu_core/r10/=4:10; "
                                         "cpu_atom/cycles/=0:a00000000 + cpu_atom/r10/=10:10; "
                                         "faults=1:2");
}

static void an_uncore_name_stands_for_every_unit(void **state) {
    (void)state;
    const char *const units[][2] = {{PMUS "uncore_imc_0", "20"}, {PMUS "uncore_imc_1", "21"}};
    for (size_t i = 0; i < GP_COUNT_OF(units); i++) {
        put_intel_core(units[i][0], units[i][1]);
        put_in_sysfs(units[i][0], "events/read", "event=0x04,umask=0x03");
        put_in_sysfs(units[i][0], "events/read.scale", "6.103515625e-5");
        put_in_sysfs(units[i][0], "events/read.unit", "MiB");
    }
    put_intel_core(PMUS "uncore_imc_free_running_0", "22");
    assert_parsed("imc/read/",
                  "imc/read/=20:304 x6.10352e-05 MiB; imc/read/=21:304 x6.10352e-05 MiB");
}

static void a_tracepoint_has_the_id_that_tracefs_gives(void **state) {
    (void)state;
    put_in_sysfs("kernel/tracing/events/sched/sched_switch", "id", "316");
    assert_parsed("sched:sched_switch", "sched:sched_switch=2:13c");
}

static void mistakes_are_named(void **state) {
    (void)state;
    put_intel_core(PMUS "cpu", "4");
    assert_parsed("instuctions", "unknown event 'instuctions'; did you mean 'instructions'?");
    assert_parsed("cycles:x", "'cycles:x' has a modifier that is not one of");
    assert_parsed("cycles,,branches", "'' is not an event");
    assert_parsed("{cycles", "'{cycles' is not an event");
    assert_parsed("cpu/event=1", "'cpu/event=1' lacks its closing /");
    assert_parsed("cpu/event=256/", "cpu's term event has only 8 bits");
    assert_parsed("cpu/event=x/", "in 'cpu/event=x/', event needs a number");
    assert_parsed("cpu/nonesuch/", "cpu has no event or term 'nonesuch'");
}

static void assert_refusal(const char *name, int cause, const char *status, const char *remedy) {
    gp_perf_events events = {0};
    assert_true(gp_perf_parse(name, &events, &(struct gp_error){0}));
    struct gp_perf_refusal refusal = gp_perf_refusal(&events.items[events.count - 1], cause, false);
    assert_string_equal(refusal.status, status);
    assert_non_null(strstr(refusal.remedy, remedy));
    free(events.items);
}

static void each_refusal_has_its_remedy(void **state) {
    (void)state;
    assert_refusal("cycles", ENOENT, "not supported", "no hardware counters");
    assert_refusal("cpu/event=1/", ENOENT, "not supported", "no PMU named cpu");
    assert_refusal("cycles", EPERM, "not permitted", "--cap-add PERFMON");
    assert_refusal("cycles", EMFILE, "not permitted", "ulimit -n");
    assert_refusal("faults", ENOSYS, "not supported", "has no perf events");
    put_intel_core(PMUS "cpu", "4");
    assert_refusal("bus-cycles", ENOENT, "not supported", "does not offer it");
    assert_refusal("{cycles,branches}", EINVAL, "not supported", "make the group smaller");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SYSFS_TEST(generic_names_have_the_kernels_numbers),
        SYSFS_TEST(a_group_shares_its_modifiers),
        SYSFS_TEST(a_generic_event_takes_a_name_and_any_precision),
        SYSFS_TEST(a_name_that_recurs_gets_a_number),
        SYSFS_TEST(terms_go_where_the_format_puts_them),
        SYSFS_TEST(a_term_may_be_split_as_on_amd),
        SYSFS_TEST(two_kinds_of_core_each_get_the_group),
        SYSFS_TEST(an_uncore_name_stands_for_every_unit),
        SYSFS_TEST(a_tracepoint_has_the_id_that_tracefs_gives),
        SYSFS_TEST(mistakes_are_named),
        SYSFS_TEST(each_refusal_has_its_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
