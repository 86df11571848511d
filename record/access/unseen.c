// Names the memory instructions in the chosen kernels that --mem-access does not count.
#include <fnmatch.h>

#include "accesses.h"
#include "gpuperf/sass.h"

static const struct sort {
    const char *opcodes[6];
    const char *words;
} sorts[] = {
    {{"TEX", "TLD*", "TXD"}, "texture reads"},
    {{"SULD", "SUST", "SUATOM", "SURED"}, "surface accesses"},
    {{"UTMALDG", "UTMASTG", "UTMAREDG", "UBLKCP", "UBLKRED"}, "bulk and tensor (TMA) copies"},
    {{"?GMMA", "UTC*MMA", "UTCCP"}, "the tensor cores' own reads of shared memory"},
    {{"LDTM", "STTM"}, "tensor-memory accesses"},
    {{"STAS", "REDAS"}, "asynchronous stores to a cluster's shared memory"},
};

struct sighting {
    char *opcode;
    struct gp_interner functions;
};

struct gp_unseen {
    struct sighting sightings[GP_COUNT_OF(sorts)];
};

struct gp_unseen *gp_unseen_create(void) {
    return gp_allocate(1, sizeof(struct gp_unseen));
}

static bool is_of_sort(const char *opcode, const struct sort *sort) {
    for (const char *const *glob = sort->opcodes; *glob; glob++) {
        if (fnmatch(*glob, opcode, 0) == 0) {
            return true;
        }
    }
    return false;
}

void gp_unseen_listen(void *context, const char *function, const char *instruction) {
    struct gp_unseen *unseen = context;
    const char *start = gp_opcode_start(instruction);
    char *opcode = gp_format("%.*s", (int)strcspn(start, ". "), start);
    for (size_t i = 0; i < GP_COUNT_OF(sorts); i++) {
        struct sighting *sighting = &unseen->sightings[i];
        if (is_of_sort(opcode, &sorts[i])) {
            sighting->opcode = sighting->opcode ? sighting->opcode : gp_format("%s", opcode);
            gp_intern(&sighting->functions, function, strlen(function));
        }
    }
    free(opcode);
}

void gp_unseen_finish(struct gp_unseen *unseen, struct gp_journal *journal) {
    for (size_t i = 0; i < GP_COUNT_OF(sorts); i++) {
        struct sighting *sighting = &unseen->sightings[i];
        size_t count = sighting->functions.entries.count;
        if (count) {
            char *others = gp_format(count > 1 ? " and %zu more" : "%.0zu", count - 1);
            gp_journal_notice(journal, GP_NULL, GP_NULL, "unseen-access", false,
                              "--mem-access cannot see %s (%s), which are in %.200s%s",
                              sorts[i].words, sighting->opcode,
                              sighting->functions.entries.items[0].bytes, others);
            free(others);
        }
        gp_interner_free(&sighting->functions);
        free(sighting->opcode);
    }
    free(unseen);
}
