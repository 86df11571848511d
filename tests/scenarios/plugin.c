/* A second NVTX client in the process: each binary has an NVTX function table of its own. */
#include <nvtx3/nvToolsExt.h>

void scenario_plugin_annotate(void) {
    nvtxRangePushA("plugin");
    nvtxMarkA("plugin mark");
    nvtxRangePop();
}
