// The words of the host's side that the recorder writes and reports look for.
#ifndef GPUPERF_HOST_H
#define GPUPERF_HOST_H

// Frames that stand for something other than code.
#define GP_KERNEL_FRAME "[kernel]"
#define GP_CUT_FRAME "[callers unknown]"

// Which time is sampled, or GP_NOT_SUPPORTED or GP_NOT_PERMITTED.
#define GP_PROPERTY_CPU_SAMPLES "cpu_samples"
#define GP_USER_ONLY "user space only"

// With -p or -a: the pids, or "machine".
#define GP_PROPERTY_WATCHED "watched"

#endif
