// Finds MPI's functions, and gives communicators ids that agree across ranks without sending a
// message: a rank that is not traced would never answer one.
#include "mpi_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MPICH_COMM_WORLD 0x44000000
#define MPICH_COMM_NULL 0x04000000
#define WORLD_ID 1

static struct {
    word null;
    size_t handle_size;
    int (*type_size)(word type, int64_t *size);
    int (*size)(word communicator, int *size);
    int (*rank)(word communicator, int *rank);
    int (*group)(word communicator, word *group);
    int (*translate)(word from, int count, const int *ranks, word to, int *translated);
    int (*free_group)(word *group);
    pthread_mutex_t lock; // For adding to the list.
    _Atomic(struct communicator *) communicators;
} mpi = {.handle_size = sizeof(int32_t), .lock = PTHREAD_MUTEX_INITIALIZER};

static void *find_below(const char *file, const char *symbol) {
    void *library = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? dlsym(library, symbol) : NULL;
    Dl_info own;
    Dl_info other;
    bool is_other =
        found && dladdr(&mpi, &own) && dladdr(found, &other) && own.dli_fbase != other.dli_fbase;
    return is_other ? found : NULL;
}

// A module that was loaded on its own, as Python's are, has its MPI out of RTLD_NEXT's reach. After
// a tail call the caller is not that module, so the usual libraries are tried too.
void *library_find(const char *symbol, const void *caller) {
    static const char *const usual[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12",
                                        "libmpi_cray.so.12", "libmpi_abi.so.0"};
    void *found = dlsym(RTLD_NEXT, symbol);
    Dl_info module;
    if (!found && dladdr(caller, &module)) {
        found = find_below(module.dli_fname, symbol);
    }
    for (size_t i = 0; !found && i < sizeof usual / sizeof *usual; i++) {
        found = find_below(usual[i], symbol);
    }
    return found;
}

// A program that names a variable of Open MPI's has the copy that counts.
static word find_variable(const char *symbol, const void *caller) {
    void *found = dlsym(RTLD_DEFAULT, symbol);
    return (word)(found ? found : library_find(symbol, caller));
}

// The upper half of a word that carried an int holds anything.
static word whole(word handle) {
    return mpi.handle_size == sizeof(word) ? handle : (uint32_t)handle;
}

word library_read_handle(word address) {
    word handle = 0;
    if (address) {
        memcpy(&handle, (const void *)address, mpi.handle_size);
    }
    return handle;
}

int64_t library_type_size(word type) {
    int64_t size = -1;
    return mpi.type_size(type, &size) == 0 ? size : -1;
}

static struct communicator *with_handle(word handle) {
    struct communicator *known = mpi.communicators;
    while (known && known->handle != handle) {
        known = known->next;
    }
    return known;
}

struct communicator *communicator_find(word handle) {
    return whole(handle) ? with_handle(whole(handle)) : NULL;
}

void communicator_forget(word handle) {
    struct communicator *known = communicator_find(handle);
    if (known) {
        known->handle = 0;
    }
}

static void add_communicator(word handle, uint64_t id) {
    communicator_forget(handle);
    pthread_mutex_lock(&mpi.lock);
    struct communicator *added = with_handle(0);
    if (!added && (added = calloc(1, sizeof *added))) {
        added->next = mpi.communicators;
        mpi.communicators = added;
    }
    if (added && mpi.size(handle, &added->ranks) == 0 && mpi.rank(handle, &added->rank) == 0) {
        added->id = id;
        added->collectives = 0;
        added->children = 0;
        added->handle = handle;
    }
    pthread_mutex_unlock(&mpi.lock);
}

// The children of one call share no rank, so this tells them apart.
static int first_rank_in_parent(word parent, word child) {
    word parent_group = 0;
    word child_group = 0;
    int rank = -1;
    mpi.group(parent, &parent_group);
    mpi.group(child, &child_group);
    mpi.translate(child_group, 1, &(int){0}, parent_group, &rank);
    mpi.free_group(&child_group);
    mpi.free_group(&parent_group);
    return rank;
}

void communicator_derive(word parent_handle, word child_handle) {
    struct communicator *parent = communicator_find(parent_handle);
    if (!parent) {
        return;
    }
    parent->children++;
    if (child_handle != mpi.null) {
        uint64_t lineage[] = {parent->id, parent->children,
                              first_rank_in_parent(parent_handle, child_handle)};
        add_communicator(child_handle, XXH64(lineage, sizeof lineage, 0));
    }
}

void library_start(const void *caller) {
    word world = find_variable("ompi_mpi_comm_world", caller);
    if (world) {
        mpi.null = find_variable("ompi_mpi_comm_null", caller);
        mpi.handle_size = sizeof(word);
    } else if (library_find("MPIR_Dup_fn", caller)) {
        world = MPICH_COMM_WORLD;
        mpi.null = MPICH_COMM_NULL;
    }
    mpi.type_size = library_find("PMPI_Type_size_x", caller);
    mpi.size = library_find("PMPI_Comm_size", caller);
    mpi.rank = library_find("PMPI_Comm_rank", caller);
    mpi.group = library_find("PMPI_Comm_group", caller);
    mpi.translate = library_find("PMPI_Group_translate_ranks", caller);
    mpi.free_group = library_find("PMPI_Group_free", caller);
    if (world && mpi.type_size && mpi.size && mpi.rank && mpi.group && mpi.translate &&
        mpi.free_group) {
        add_communicator(world, WORLD_ID);
    }
}
