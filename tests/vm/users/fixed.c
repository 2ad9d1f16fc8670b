/* A real-time user of a model with static sizes, in C and in C++. It exits with the line that went wrong. */
#include "net.h"

#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REQUIRE(condition) \
    if (!(condition))      \
    syscall(SYS_exit, __LINE__)

static char memory[net_CONTEXT_SIZE + 1];

int main(void)
{
    REQUIRE(net_context_size(1) == net_CONTEXT_SIZE);
    REQUIRE(net_workspace_size() == net_WORKSPACE_SIZE);
    REQUIRE(!net_create_in(memory, net_WORKSPACE_SIZE, NULL));
    REQUIRE(*net_error(NULL));

    /* From here on the kernel ends the process at any system call but read, write and exit. */
    size_t allocated = mallinfo2().uordblks;
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    net_context *context = net_create_in(memory + 1, net_CONTEXT_SIZE, NULL);
    REQUIRE(context);
    const float frame[4] = {4, 3, 2, 1};
    float state[4] = {0};
    for (int i = 0; i < 3; i++)
        REQUIRE(net_call(context, frame, state, state) == net_OK);
    REQUIRE(state[0] == 3 && state[3] == 12);
    REQUIRE(net_call(context, NULL, state, state) == net_BAD_TENSOR);
    net_destroy(context);
    REQUIRE(mallinfo2().uordblks == allocated);
    syscall(SYS_exit, 0);
    return 0;
}
