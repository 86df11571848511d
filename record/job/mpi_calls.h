// The MPI functions that --mpi records. Those that poll, such as MPI_Test, would flood a trace.
#ifndef GPUPERF_RECORD_MPI_CALLS_H
#define GPUPERF_RECORD_MPI_CALLS_H

// C(name, members of its struct function). Numbers are positions among its arguments, from 1.
// clang-format off
#define GP_MPI_CALLS(C) \
    C(Init, STARTS) C(Init_thread, STARTS) C(Finalize, PLAIN) \
    \
    C(Barrier,        COLLECTIVE(BARRIER, 1)) \
    C(Bcast,          COLLECTIVE(BROADCAST, 5), .peer = 4, .size = {2, 3, ONCE}) \
    C(Reduce,         COLLECTIVE(REDUCE, 7), .peer = 6, .size = {3, 4, ONCE}) \
    C(Allreduce,      COLLECTIVE(ALL_REDUCE, 6), .size = {3, 4, ONCE}) \
    C(Allgather,      COLLECTIVE(ALL_GATHER, 7), .size = {5, 6, FOR_EACH_RANK}) \
    C(Allgatherv,     COLLECTIVE(ALL_GATHER, 8), .size = {5, 7, BY_RANK}) \
    C(Alltoall,       COLLECTIVE(ALL_TO_ALL, 7), .size = {5, 6, FOR_EACH_RANK}) \
    C(Alltoallv,      COLLECTIVE(ALL_TO_ALL, 9), .size = {6, 8, BY_RANK}, .input = {2, 4, BY_RANK}) \
    C(Alltoallw,      COLLECTIVE(ALL_TO_ALL, 9), .is_unsized = true) \
    C(Reduce_scatter, COLLECTIVE(REDUCE_SCATTER, 6), .size = {3, 4, BY_RANK}) \
    C(Reduce_scatter_block, COLLECTIVE(REDUCE_SCATTER, 6), .size = {3, 4, FOR_EACH_RANK}) \
    C(Gather,         COLLECTIVE(GATHER, 8), .peer = 7, .size = {2, 3, ONCE}, .at_root = {5, 6, FOR_EACH_RANK}) \
    C(Gatherv,        COLLECTIVE(GATHER, 9), .peer = 8, .size = {2, 3, ONCE}, .at_root = {5, 7, BY_RANK}) \
    C(Scatter,        COLLECTIVE(SCATTER, 8), .peer = 7, .size = {5, 6, ONCE}, .at_root = {2, 3, FOR_EACH_RANK}) \
    C(Scatterv,       COLLECTIVE(SCATTER, 9), .peer = 8, .size = {6, 7, ONCE}, .at_root = {2, 4, BY_RANK}) \
    C(Send,           COLLECTIVE(SEND, 6), .peer = 4, .size = {2, 3, ONCE}) \
    C(Ssend,          COLLECTIVE(SEND, 6), .peer = 4, .size = {2, 3, ONCE}) \
    C(Bsend,          COLLECTIVE(SEND, 6), .peer = 4, .size = {2, 3, ONCE}) \
    C(Rsend,          COLLECTIVE(SEND, 6), .peer = 4, .size = {2, 3, ONCE}) \
    C(Recv,           COLLECTIVE(RECV, 6), .peer = 4, .is_unsized = true) \
    C(Sendrecv,       COLLECTIVE(SEND_RECV, 11), .peer = 4, .is_unsized = true) \
    C(Sendrecv_replace, COLLECTIVE(SEND_RECV, 8), .peer = 4, .size = {2, 3, ONCE}) \
    \
    C(Comm_dup, DERIVES(2)) C(Comm_dup_with_info, DERIVES(3)) C(Comm_create, DERIVES(3)) \
    C(Comm_split, DERIVES(4)) C(Comm_split_type, DERIVES(5)) C(Cart_create, DERIVES(6)) \
    C(Cart_sub, DERIVES(3)) C(Graph_create, DERIVES(6)) C(Dist_graph_create, DERIVES(9)) \
    C(Dist_graph_create_adjacent, DERIVES(10)) C(Comm_free, FREES) C(Comm_disconnect, FREES) \
    \
    C(Wait, PLAIN) C(Waitall, PLAIN) C(Waitany, PLAIN) C(Waitsome, PLAIN) \
    C(Probe, PLAIN) C(Mprobe, PLAIN) C(Mrecv, PLAIN) C(Start, PLAIN) C(Startall, PLAIN) \
    C(Isend, PLAIN) C(Issend, PLAIN) C(Ibsend, PLAIN) C(Irsend, PLAIN) C(Irecv, PLAIN) \
    C(Ibarrier, PLAIN) C(Ibcast, PLAIN) C(Ireduce, PLAIN) C(Iallreduce, PLAIN) \
    C(Iallgather, PLAIN) C(Iallgatherv, PLAIN) C(Ialltoall, PLAIN) C(Ialltoallv, PLAIN) \
    C(Igather, PLAIN) C(Igatherv, PLAIN) C(Iscatter, PLAIN) C(Iscatterv, PLAIN) \
    C(Ireduce_scatter, PLAIN) C(Ireduce_scatter_block, PLAIN) C(Scan, PLAIN) C(Exscan, PLAIN) \
    C(Neighbor_allgather, PLAIN) C(Neighbor_allgatherv, PLAIN) C(Neighbor_alltoall, PLAIN) \
    C(Neighbor_alltoallv, PLAIN) C(Neighbor_alltoallw, PLAIN) \
    C(Put, PLAIN) C(Get, PLAIN) C(Accumulate, PLAIN) C(Win_fence, PLAIN) C(Win_lock, PLAIN) \
    C(Win_unlock, PLAIN) C(Win_lock_all, PLAIN) C(Win_unlock_all, PLAIN) C(Win_flush, PLAIN) \
    C(Win_flush_all, PLAIN) C(Win_start, PLAIN) C(Win_complete, PLAIN) C(Win_wait, PLAIN) \
    C(File_open, PLAIN) C(File_close, PLAIN) C(File_sync, PLAIN) C(File_read, PLAIN) \
    C(File_write, PLAIN) C(File_read_at, PLAIN) C(File_write_at, PLAIN) C(File_read_all, PLAIN) \
    C(File_write_all, PLAIN) C(File_read_at_all, PLAIN) C(File_write_at_all, PLAIN)
// clang-format on

#endif
