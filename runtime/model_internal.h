/* What the files of runtime/model*.c share. */
#ifndef RUNTIME_MODEL_INTERNAL_H
#define RUNTIME_MODEL_INTERNAL_H

#include "runtime/model.h"

static inline int model_port_count(const ModelProgram *program)
{
    return program->input_count + program->output_count;
}

static inline int64_t model_port_size(const Model *model, const ModelPort *port, int axis)
{
    int64_t size = port->shape[axis];
    return size >= 0 ? size : model->sizes[MODEL_SLOT(size)];
}

/* -1 if a size is negative or there are too many elements. */
int64_t model_port_bytes(const Model *model, const ModelPort *port);
/* Takes in new sizes of the inputs: checks them, and makes room in the workspace. */
int model_prepare(Model *model);

/* These add to the message, which is cut off where it no longer fits. */
void model_say(Model *model, const char *text);
void model_say_number(Model *model, int64_t number);
/* As in: input "x" */
void model_say_port(Model *model, int port);
int model_refuse_port(Model *model, int port, const char *why);
/* Gives the tensor's type and shape, and the port's. Of the port's sizes, those in the first slots count. */
int model_refuse_tensor(Model *model, int port, const ModelTensor *tensor, int known_slots);

#endif
