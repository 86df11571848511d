// Builds each of a selection's shared tables on first use.
#include "memos.h"

#include <pthread.h>

#include "filter.h"

struct gp_memos {
    pthread_mutex_t lock;
    void *tables[GP_MEMO_COUNT];
    void (*releases[GP_MEMO_COUNT])(void *table);
};

struct gp_memos *gp_memos_create(void) {
    struct gp_memos *memos = gp_allocate(1, sizeof *memos);
    pthread_mutex_init(&memos->lock, NULL);
    return memos;
}

void gp_memos_free(struct gp_memos *memos) {
    for (int slot = 0; slot < GP_MEMO_COUNT; slot++) {
        if (memos->tables[slot]) {
            memos->releases[slot](memos->tables[slot]);
        }
    }
    pthread_mutex_destroy(&memos->lock);
    free(memos);
}

const void *gp_selection_memo(const struct gp_selection *selection, const struct gp_memo *memo) {
    struct gp_memos *memos = selection->memos;
    pthread_mutex_lock(&memos->lock);
    if (!memos->tables[memo->slot]) {
        struct gp_error unused; // A request with no window and no filter is never refused.
        struct gp_selection *whole = gp_selection_create(
            selection->trace, &(struct gp_selection_request){.step = selection->step}, &unused);
        memos->tables[memo->slot] = memo->build(whole);
        memos->releases[memo->slot] = memo->release;
        gp_selection_free(whole);
    }
    const void *table = memos->tables[memo->slot];
    pthread_mutex_unlock(&memos->lock);
    return table;
}
