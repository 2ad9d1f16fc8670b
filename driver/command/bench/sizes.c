/* Chooses values for the sizes that are dynamic, and makes the inputs for each point of the sweep. */
#include "driver/command/bench/report.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BATCH = 1, USUAL_LENGTH = 128, USUAL_IMAGE_SIDE = 224, IMAGE_RANK = 4 };

static int64_t usual_size(const ingot_port *port, int axis)
{
    if (strcasestr(port->size_names[axis], "batch") || (axis == 0 && port->ndim > 1))
        return USUAL_BATCH;
    return port->ndim == IMAGE_RANK ? USUAL_IMAGE_SIDE : USUAL_LENGTH;
}

/* Adds one for each dynamic axis. Where a name repeats, the library takes the first. */
static int add_usual_dims(const ingot_port *ports, int port_count, ingot_dim *dims, int count)
{
    for (int i = 0; i < port_count; i++)
        for (int axis = 0; axis < ports[i].ndim; axis++)
            if (ports[i].shape[axis] < 0)
                dims[count++] = (ingot_dim){ports[i].size_names[axis], usual_size(&ports[i], axis)};
    return count;
}

static ingot_status check_swept(const ingot_port *ports, int port_count, const ingot_tensor *inputs,
                                ingot_dim swept, ingot_error *error)
{
    bool is_found = false;
    for (int i = 0; i < port_count; i++) {
        for (int axis = 0; axis < ports[i].ndim; axis++) {
            if (ports[i].shape[axis] >= 0 || strcmp(ports[i].size_names[axis], swept.name) != 0)
                continue;
            if (inputs[i].shape[axis] != swept.size)
                return command_fail(error, INGOT_ERROR_USAGE, "cannot sweep %s: a given input fixes it",
                                    swept.name);
            is_found = true;
        }
    }
    return is_found ? INGOT_OK
                    : command_fail(error, INGOT_ERROR_USAGE,
                                   "cannot sweep %s: no input has a dynamic size of that name", swept.name);
}

ingot_status report_choose_inputs(Report *report, const ingot_module *module, const ingot_tensors *given,
                                  ingot_error *error)
{
    const Sweep *sweep = &report->arguments->sweep;
    int port_count;
    const ingot_port *ports = ingot_module_inputs(module, &port_count);
    size_t most = 1;
    for (int i = 0; i < port_count; i++)
        most += (size_t)ports[i].ndim;
    ingot_dim *dims = calloc(most, sizeof *dims);
    if (!dims)
        return command_fail(error, INGOT_ERROR_MODEL, "out of memory");
    int count = add_usual_dims(ports, port_count, dims, sweep->name ? 1 : 0);

    ingot_status status = INGOT_OK;
    report->point_count = sweep->name ? sweep->count : 1;
    for (int point = 0; point < report->point_count && !status; point++) {
        ingot_tensors **inputs = &report->inputs[point];
        if (sweep->name)
            dims[0] = (ingot_dim){sweep->name, sweep->sizes[point]};
        status = ingot_complete_inputs(module, report->arguments->seed, given, dims, count, inputs, error);
        if (!status && sweep->name)
            status = check_swept(ports, port_count, ingot_tensors_array(*inputs), dims[0], error);
    }
    free(dims);
    return status;
}
