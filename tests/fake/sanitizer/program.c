// Usage: patched CUBIN STEP...
//
// Takes these steps on the stand-in, with the kernels of tests/fixtures/cubins/sample.cu:
//
//     copy=BLOCKS  count=BLOCKS  scatter=BLOCKS  fault=BLOCKS   launch, and print if it was patched
//     graph=TIMES                                               of copy, count and a larger copy
//     reallocate                                                the input, at the same address
//     wait                                                      print "ready", and read a line
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sanitizer.h"

#define IN 0x7f1000000000
#define OUT 0x7f2000000000
#define COUNT "_Z5countPi"

static bool is(const char *step, const char *name) {
    return strncmp(step, name, strlen(name)) == 0;
}

static void take(const char *step) {
    const char *equals = strchr(step, '=');
    uint32_t number = equals ? strtoul(equals + 1, NULL, 10) : 0;
    if (is(step, "graph")) {
        const struct fake_launch nodes[] = {{"copy", 1, .in = IN, .out = OUT},
                                            {COUNT, 2, .in = IN, .out = OUT},
                                            {"copy", 3, .in = IN, .out = OUT}};
        fake_create_graph();
        while (number--) {
            fake_launch_graph(nodes, 3);
        }
    } else if (is(step, "reallocate")) {
        fake_free(IN);
        fake_allocate(IN, 1 << 20);
    } else if (is(step, "wait")) {
        puts("ready");
        fflush(stdout);
        getchar();
    } else {
        struct fake_launch launch = {is(step, "count") ? COUNT : "copy",
                                     number,
                                     IN,
                                     OUT,
                                     is(step, "scatter"),
                                     is(step, "fault")};
        puts(fake_launch(&launch) ? "patched" : "plain");
    }
}

int main(int count, char **arguments) {
    static char cubin[1 << 16];
    FILE *file = count > 1 ? fopen(arguments[1], "r") : NULL;
    if (!file) {
        return 2;
    }
    fake_start(cubin, fread(cubin, 1, sizeof cubin, file));
    fclose(file);
    fake_allocate(IN, (uint64_t)1 << 32);
    fake_allocate(OUT, (uint64_t)1 << 33);
    for (int i = 2; i < count; i++) {
        take(arguments[i]);
    }
    return 0;
}
