/* `mpi_job steps SLOW_RANK` and `mpi_job calls`: one rank of a job, on a real MPI. It is also built
 * as a module, to be loaded as Python loads one. */
#include "scenario.h"

#include <mpi.h>
#include <string.h>

#define STEPS 10
#define MOST_RANKS 8

const char *__asan_default_options(void) {
    return "detect_leaks=0:protect_shadow_gap=0:verify_asan_link_order=0";
}

/* Each step is a kernel and an all-reduce. The slow rank's host dawdles first. */
static void take_steps(int rank, long slow_rank) {
    struct kernels kernels = start_cuda();
    double gradients[1000] = {0};
    CHECK(MPI_Barrier(MPI_COMM_WORLD));
    for (int step = 0; step < STEPS; step++) {
        sleep_ms(rank == slow_rank ? 60 : 0);
        launch(kernels.spin, NS_PER_MS, NULL);
        CHECK(cudaDeviceSynchronize());
        CHECK(MPI_Allreduce(MPI_IN_PLACE, gradients, 1000, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    }
}

/* Where MPI ignores a datatype it is given none, which would be fatal to ask the size of. */
static void call_with_sizes(int rank, int size) {
    int in[10 * MOST_RANKS] = {0};
    int out[10 * MOST_RANKS] = {0};
    int counts[MOST_RANKS] = {1, 2, 3, 4};
    int places[MOST_RANKS] = {0, 1, 3, 6};
    int twos[MOST_RANKS] = {2, 2, 2, 2};
    int evens[MOST_RANKS] = {0, 2, 4, 6};
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Datatype none = MPI_DATATYPE_NULL;
    CHECK(MPI_Bcast(in, 5, MPI_INT, 2, world));
    CHECK(MPI_Allgather(MPI_IN_PLACE, 7, none, out, 3, MPI_INT, world));
    CHECK(MPI_Gather(in, 2, MPI_INT, out, 2, rank == 0 ? MPI_INT : none, 0, world));
    CHECK(MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, world));
    CHECK(MPI_Scatterv(in, rank == 0 ? counts : NULL, places, MPI_INT, out, counts[rank], MPI_INT,
                       0, world));
    CHECK(MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, out, twos, evens, MPI_INT, world));

    int next = (rank + 1) % size;
    MPI_Request request;
    MPI_Status status;
    CHECK(MPI_Irecv(out, 10, MPI_INT, MPI_ANY_SOURCE, 0, world, &request));
    CHECK(MPI_Send(in, 6, MPI_INT, next, 0, world));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    /* This has the most arguments, and the last is checked. */
    CHECK(
        MPI_Sendrecv(in, 1, MPI_INT, next, 9, out, 1, MPI_INT, MPI_ANY_SOURCE, 9, world, &status));
    EXPECT(status.MPI_SOURCE, (rank + size - 1) % size);
    CHECK(PMPI_Barrier(world)); /* as Fortran's bindings do */
}

static void call_on_parts(int rank) {
    MPI_Comm part;
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, rank ? MPI_UNDEFINED : 0, 0, &part));
    for (int round = 0; round < 2; round++) {
        CHECK(MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &part));
        CHECK(MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, part));
        CHECK(MPI_Comm_free(&part));
    }
}

int main(int argc, char **argv) {
    int rank;
    int size;
    CHECK(MPI_Init(NULL, NULL));
    CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    CHECK(MPI_Comm_size(MPI_COMM_WORLD, &size));
    if (argc > 1 && strcmp(argv[1], "steps") == 0) {
        take_steps(rank, number(argv + 2, 0, size));
    } else {
        EXPECT(size, 4);
        call_with_sizes(rank, size);
        call_on_parts(rank);
    }
    return MPI_Finalize();
}
